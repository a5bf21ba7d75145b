resource "terraform_data" "resolver" {
  for_each = toset(["a", "b", "c"])
  input    = { name = "dns-${each.key}.internal.example.com", ttl = 300 }
}
