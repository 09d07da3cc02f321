"""Code that was written for warps: work-items in lock step, and barriers that some skip."""
