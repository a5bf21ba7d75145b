resource "terraform_data" "flags" {
  input = { new_checkout = false, saved_cards = true }
}
