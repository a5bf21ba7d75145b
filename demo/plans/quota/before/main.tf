resource "terraform_data" "quota" {
  input = { cpu = 64, memory_gib = 256 }
}
