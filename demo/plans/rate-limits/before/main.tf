resource "terraform_data" "rate_limits" {
  input = { requests_per_second = 200, burst = 50 }
}
