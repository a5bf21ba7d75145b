resource "terraform_data" "cache_policy" {
  input = { default_ttl = 300, compress = false }
}
