"""Scripts that measure Striver against its peers. Run one as `python -m benchmarks.NAME`."""
