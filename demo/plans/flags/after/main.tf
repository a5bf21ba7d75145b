resource "terraform_data" "flags" {
  input = { new_checkout = true, saved_cards = true }
}
