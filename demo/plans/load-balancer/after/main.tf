resource "terraform_data" "load_balancer" {
  input = { zones = ["a", "b", "c"], idle_seconds = 60 }
}
