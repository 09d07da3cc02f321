"""Dataclasses for the code that every process loads."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """A dataclass that compares by identity, and that the type checker keeps from changing.

    dataclass(frozen=True) compiles six methods at each start of Python. This compiles one.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__  # or it would inspect the signature, to write one
    return dataclass(eq=False, repr=False)(cls)
