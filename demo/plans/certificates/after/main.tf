resource "terraform_data" "certificate" {
  for_each = toset(["api", "status", "www"])
  input    = { host = "${each.key}.example.com", renew_before_days = 30 }
}
