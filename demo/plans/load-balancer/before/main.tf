resource "terraform_data" "load_balancer" {
  input = { zones = ["a", "b"], idle_seconds = 60 }
}
