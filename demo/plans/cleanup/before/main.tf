resource "terraform_data" "cleanup_policy" {
  input = { keep_tags = 50, untagged_days = 30 }
}
