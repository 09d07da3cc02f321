"""Whether exhaustive tests run whole, as --full asks, or on a sample."""

import os

FULL = os.environ.get("CLCOMPAT_TEST_FULL") == "1"
