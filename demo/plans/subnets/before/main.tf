resource "terraform_data" "subnet" {
  for_each = { a = "10.0.0.0/20", b = "10.0.16.0/20" }
  input    = { zone = "eu-west-1${each.key}", cidr = each.value }
}
