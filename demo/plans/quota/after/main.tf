resource "terraform_data" "quota" {
  input = { cpu = 96, memory_gib = 384 }
}
