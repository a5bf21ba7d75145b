resource "terraform_data" "runner_pool" {
  input = { size = "large", min = 2, max = 10 }
}
