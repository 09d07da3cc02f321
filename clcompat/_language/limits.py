"""Bounds on input, far above real use, past which a build is refused instead of running away."""

SOURCE_BYTES = 64 * 2**20  # one file, and all files once their includes are written out
PARSED_BYTES = 8 * 2**20  # the same, of a program that must be parsed
INCLUDE_DEPTH = 200  # clang's own
BRACKET_DEPTH = 256  # clang's own
INCLUSIONS = 100_000
EXPANDED_TOKENS = 2_000_000
MACRO_DEPTH = 200
