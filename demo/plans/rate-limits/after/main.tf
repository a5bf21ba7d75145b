resource "terraform_data" "rate_limits" {
  input = { requests_per_second = 500, burst = 100 }
}
