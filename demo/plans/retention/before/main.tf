resource "terraform_data" "retention" {
  input = { days = 14, tier = "standard" }
}
