resource "terraform_data" "rate_limits" {
  input = { requests_per_second = 2000, burst = 100 }
}
