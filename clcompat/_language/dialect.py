"""What a compiler takes OpenCL C to be."""

from __future__ import annotations

from dataclasses import dataclass

from . import types
from .types import Scalar

SINGLE_CONSTANTS = "-cl-single-precision-constant"


@dataclass(frozen=True)
class Dialect:
    generic: bool = True  # a pointer that names no space is generic, and not private
    later: bool = True  # it has the built-ins of OpenCL C 2.0 and of extensions
    doubles: bool = True  # the compiler has them, whether or not the device does
    halves: bool = False
    single_constants: bool = False  # 1.0 is a float all the same, as under SINGLE_CONSTANTS
    address_bits: int = 64

    @property
    def size(self) -> Scalar:
        return types.UNSIGNED[self.address_bits]

    @property
    def difference(self) -> Scalar:
        return types.SIGNED[self.address_bits]

    @property
    def real(self) -> Scalar:
        """The type of a literal such as 1.0."""
        return types.DOUBLE if self.doubles and not self.single_constants else types.FLOAT

    def space(self, written: str) -> str:
        """The address space of a pointer that is written with this one, or with none."""
        return written or ("generic" if self.generic else "private")
