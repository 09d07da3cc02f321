"""clcompat against plain pyopencl: `python -m benchmarks`."""
