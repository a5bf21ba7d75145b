resource "terraform_data" "certificate" {
  for_each = toset(["api", "www"])
  input    = { host = "${each.key}.example.com", renew_before_days = 14 }
}
