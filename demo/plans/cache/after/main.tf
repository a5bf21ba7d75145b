resource "terraform_data" "cache_policy" {
  input = { default_ttl = 3600, compress = true }
}
