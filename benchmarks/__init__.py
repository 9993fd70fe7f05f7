"""Speed and quality beside peers. Run one with ``python -m benchmarks.NAME``."""
