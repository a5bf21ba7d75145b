resource "terraform_data" "resolver" {
  for_each = toset(["a", "b"])
  input    = { name = "dns-${each.key}.internal.example.com", ttl = 300 }
}
