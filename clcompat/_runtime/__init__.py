"""The only code that drives pyopencl: contexts, the build hook and the store."""
