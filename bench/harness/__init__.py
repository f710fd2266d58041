"""What the benchmarks share: their data, the programs that they run, and their reports."""
