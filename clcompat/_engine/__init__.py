"""Text in, text out: from a user's source and options to the compiler's. Imports no pyopencl."""
