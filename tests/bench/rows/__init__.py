"""The rows of the benchmark, by topic. main.py lists them."""
