"""Dataclasses for the code that every process loads.

dataclass() compiles up to six methods for each class, at each start of Python. These compile none.
Their instances compare by identity, and only the type checker judges their arguments.
"""

from __future__ import annotations

from dataclasses import Field, field, make_dataclass
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


class _Fields:
    """What dataclasses.replace() reads. It is made when it is first asked for."""

    def __get__(self, _: object, owner: Any) -> Any:
        twin: Any = make_dataclass(
            "Twin", owner._names, namespace={"__doc__": "-"}, init=False, eq=False, repr=False
        )
        owner.__dataclass_fields__ = twin.__dataclass_fields__
        return twin.__dataclass_fields__


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def mutable(cls: type[T]) -> type[T]:
    made: Any = cls
    names = [*getattr(cls, "_names", ()), *cls.__annotations__]
    new: list[tuple[str, Any]] = [
        (name, it.default_factory)
        for name in names
        if isinstance(it := getattr(cls, name, None), Field)
    ]

    def initialise(self: object, *values: object, **named: object) -> None:
        own = self.__dict__  # plain defaults are attributes of the class
        for name, factory in new:
            own[name] = factory()
        own.update(zip(names, values, strict=False), **named)

    made.__init__, made._names, made.__dataclass_fields__ = initialise, names, _Fields()
    return cls


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """The type checker keeps it from changing."""
    return mutable(cls)
