resource "terraform_data" "runner_pool" {
  input = { size = "large", min = 4, max = 24 }
}
