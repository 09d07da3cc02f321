"""The types that a binary uses, if it is LLVM's bitcode, as words that a pattern can find."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

_MAGIC = b"BC\xc0\xde"
_END, _ENTER, _DEFINE, _UNABBREVIATED = range(4)
_MODULE, _TYPES = 8, 17  # blocks
_COUNT, _INTEGER, _VECTOR, _NAME = 1, 7, 12, 19  # records of the block of types
_FIXED, _VARIABLE, _ARRAY, _CHARACTER = range(1, 5)  # how an operand is encoded; 0 is a literal

_Abbreviation = list[tuple[int, int]]


class _Bits:
    def __init__(self, content: bytes) -> None:
        self._content, self.position = content, 8 * len(_MAGIC)

    def fixed(self, width: int) -> int:
        first, self.position = self.position, self.position + width
        if self.position > 8 * len(self._content):
            raise EOFError
        chunk = self._content[first // 8 : self.position // 8 + 1]
        return int.from_bytes(chunk, "little") >> first % 8 & (1 << width) - 1

    def variable(self, width: int) -> int:
        value, shift, more = 0, 0, 1 << width - 1
        while True:
            chunk = self.fixed(width)
            value, shift = value | (chunk & more - 1) << shift, shift + width - 1
            if not chunk & more:
                return value

    def align(self) -> None:
        self.position += -self.position % 32

    def operand(self, encoding: int, size: int) -> int:
        if encoding in (_FIXED, _CHARACTER):
            return self.fixed(size if encoding == _FIXED else 6)
        return self.variable(size) if encoding == _VARIABLE else size

    def abbreviation(self) -> _Abbreviation:
        found = []
        for _ in range(self.variable(5)):
            encoding = 0 if self.fixed(1) else self.fixed(3)
            size = self.variable(5 if encoding else 8) if encoding <= _VARIABLE else 0
            found.append((encoding, size))
        return found

    def record(self, abbreviation: _Abbreviation) -> list[int]:
        values: list[int] = []
        for index, (encoding, size) in enumerate(abbreviation):
            if encoding == _ARRAY:
                element = abbreviation[index + 1]
                return values + [self.operand(*element) for _ in range(self.variable(6))]
            values.append(self.operand(encoding, size))
        return values


def _type_records(bits: _Bits) -> Iterator[list[int]]:
    width, block = 2, 0
    abbreviations: list[_Abbreviation] = []
    while (kind := bits.fixed(width)) != _END:
        if kind == _ENTER:
            inner, inner_width = bits.variable(8), bits.variable(4)
            bits.align()
            length = bits.fixed(32)
            if inner in (_MODULE, _TYPES):
                width, block, abbreviations = inner_width, inner, []
            else:
                bits.position += 32 * length
        elif kind == _DEFINE:
            abbreviations.append(bits.abbreviation())
        else:
            plain = [(_VARIABLE, 6), (_ARRAY, 0), (_VARIABLE, 6)]
            record = bits.record(plain if kind == _UNABBREVIATED else abbreviations[kind - 4])
            if block == _TYPES:
                yield record


def types_in(binary: bytes) -> str:
    """Its integers and their vectors, as in `type i128` and `type <4 x i1>`."""
    names: list[str] = []
    with suppress(EOFError, IndexError, ValueError):
        for code, *operands in _type_records(_Bits(binary)) if binary.startswith(_MAGIC) else ():
            if code == _VECTOR:
                names.append(f"<{operands[0]} x {names[operands[1]]}>")
            elif code not in (_COUNT, _NAME):
                names.append(f"i{operands[0]}" if code == _INTEGER else "")
    return "".join(f"\ntype {name}" for name in names if name)
