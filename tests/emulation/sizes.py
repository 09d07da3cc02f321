"""Gives small programs the form of large ones."""

from unittest import mock

from clcompat._features.reals import emulation
from clcompat._features.reals.traits import traits_of


def every_kernel_large():
    """A context manager. The cache does not know of it, so build a text of its own within it."""
    return mock.patch.object(
        emulation, "traits_of", lambda draft: traits_of(draft)._replace(large_from=1)
    )
