"""OpenCL C itself. It knows nothing of drivers, workarounds or pyopencl."""
