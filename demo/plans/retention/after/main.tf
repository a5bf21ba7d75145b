resource "terraform_data" "retention" {
  input = { days = 30, tier = "standard" }
}
