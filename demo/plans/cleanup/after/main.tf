resource "terraform_data" "cleanup_policy" {
  input = { keep_tags = 20, untagged_days = 7 }
}
