"""Which workarounds act, in what order, and what the compiler then gets. Imports no pyopencl."""
