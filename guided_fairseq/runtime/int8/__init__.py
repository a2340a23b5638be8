"""Linear layers in 8-bit integers, for CPUs."""
