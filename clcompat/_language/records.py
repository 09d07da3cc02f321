"""Dataclasses for the code that every process loads.

dataclass() compiles up to six methods for each class, at each start of Python. These compile none.
Their instances compare by identity, and only the type checker judges their arguments.
"""

from __future__ import annotations

from dataclasses import MISSING, dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def mutable(cls: type[T]) -> type[T]:
    cls.__doc__ = cls.__doc__ or cls.__name__  # or it would inspect the signature, to write one
    made: Any = dataclass(init=False, eq=False, repr=False)(cls)
    names = [it.name for it in fields(made)]
    new = [
        (it.name, it.default_factory) for it in fields(made) if it.default_factory is not MISSING
    ]

    def initialise(self: object, *values: object, **named: object) -> None:
        own = self.__dict__  # plain defaults are attributes of the class
        for name, factory in new:
            own[name] = factory()
        own.update(zip(names, values, strict=False), **named)

    made.__init__ = initialise
    return cls


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """The type checker keeps it from changing."""
    return mutable(cls)
