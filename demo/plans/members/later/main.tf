resource "terraform_data" "member" {
  count = 200
  input = { role = count.index == 137 ? "admin" : "viewer", session_hours = 8 }
}
