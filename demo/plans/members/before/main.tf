resource "terraform_data" "member" {
  count = 200
  input = { role = "viewer", session_hours = 4 }
}
