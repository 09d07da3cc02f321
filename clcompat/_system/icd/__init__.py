"""How OpenCL drivers are registered and found. Nothing here loads a driver."""
