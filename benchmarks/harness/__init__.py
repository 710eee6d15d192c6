"""What the benchmarks share: throwaway sites, an HTTP client, and measuring a process."""
