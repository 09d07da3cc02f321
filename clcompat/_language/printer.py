"""Printing a tree with some of its nodes replaced. All the rest keeps its tokens and origins."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter

from .errors import ReplacedTwice, Unsound
from .tokens import Token, written
from .tree import Loop, Node
from .unit import Unit

# These hold from where they stand, and so must outlive a node that is dropped.
_LASTING = re.compile(r"#(?:undef|pragma (?:OPENCL|pack|p\w+_macro|\w+ diagnostic))\b")
_OF_A_BLOCK = re.compile(r"#pragma OPENCL FP_CONTRACT\b")  # it ends with the block that it opens
_OF_A_LOOP = re.compile(r"#pragma (?:(?:no)?unroll|clang loop)")


@dataclass(frozen=True)
class Original:
    """A node without the change that is made to it, but with the changes inside it."""

    node: Node


# Text of ours or one directive, a node as it will be printed, or tokens that are printed already.
Piece = str | Node | Original | list[Token]
_Item = Node | Original | list[Token]


class Changes:
    """The edits that a pass makes to a unit's tokens. result() applies them.

    Within a node's replacement, the node itself stands for its Original.
    """

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self._before: dict[Node, list[Piece]] = {}
        self._instead: dict[Node, tuple[Piece, ...]] = {}
        self._after: dict[Node, list[Piece]] = {}
        self._remarks: list[Unsound] = []

    def before(self, node: Node, *pieces: Piece) -> None:
        self._before.setdefault(node, []).extend(pieces)

    def after(self, node: Node, *pieces: Piece) -> None:
        self._after.setdefault(node, []).extend(pieces)

    def lead(self, node: Node, *pieces: Piece) -> None:
        """Put these before the node, and before anything that an earlier call put there."""
        self._before[node] = [*pieces, *self._before.get(node, ())]

    def wrap(self, node: Node, opening: str, closing: str) -> None:
        """Put these around the node, and around anything that an earlier call put there."""
        self.lead(node, opening)
        self.after(node, closing)

    def surround(self, node: Node, *pieces: Piece) -> None:
        """Like wrap(), for pieces among which the node itself stands once."""
        position = pieces.index(node)
        self.lead(node, *pieces[:position])
        self.after(node, *pieces[position + 1 :])

    def replace(self, node: Node, *pieces: Piece) -> None:
        """Print these in the node's place. Raises ReplacedTwice if something else already is."""
        if node in self._instead:
            raise ReplacedTwice(self.unit.token(node))
        self._instead[node] = pieces

    def is_replaced(self, node: Node) -> bool:
        return node in self._instead

    def rename(self, node: Node, name: str) -> None:
        """Replace a node of one token, which keeps that token's origin."""
        self.replace(node, [self.unit.token(node).respelled(name)])

    def remove(self, node: Node) -> None:
        self.replace(node)

    def remark(self, node: Node, text: str) -> None:
        """Note why the node stays as it is, in case the build then fails."""
        self._remarks.append(Unsound(self.unit.token(node), text))

    @property
    def are_made(self) -> bool:
        return bool(self._before or self._instead or self._after)

    def result(self) -> Unit:
        """The unit with the edits made. It is the same one if there are none, and no remarks."""
        unit, tokens = self.unit, self.unit.tokens
        if self.are_made:
            first, last = unit.positions[0], unit.positions[-1]
            tokens = [*tokens[:first], *self.printed(unit.root), *tokens[last + 1 :]]
        elif not self._remarks:
            return unit
        return Unit(tokens, unit.dialect, unit.outside, (*unit.remarks, *self._remarks))

    def printed(self, *pieces: _Item) -> list[Token]:
        """The tokens of these pieces, with the edits that have been made inside them."""
        before, instead, after = self._before, self._instead, self._after
        starts = sorted([node.start for changed in (before, instead, after) for node in changed])
        starts.append(len(self.unit.tokens) + 1)
        tokens: list[Token] = []
        pending = list(pieces[::-1])
        while pending:
            item = pending.pop()
            if type(item) is list:
                tokens += item
            elif type(item) is Original:
                pending += self._parts(item.node, starts)
            elif isinstance(item, Node):
                if item in after:
                    pending += self._items(item, after[item])
                if item not in instead:
                    pending += self._parts(item, starts)
                else:
                    pending += self._items(item, instead[item])
                    if self.unit.directives:
                        pending.append(self._lasting(item))
                if item in before:
                    pending += self._items(item, before[item])
        return tokens

    def _items(self, node: Node, pieces: Sequence[Piece]) -> list[_Item]:
        """The pieces of an edit of this node, from last to first, with tokens for our text."""
        at = self.unit.token(node)
        items: list[_Item] = []
        for piece in reversed(pieces):
            if isinstance(piece, str):
                items.append(written(piece, at))
            else:
                items.append(Original(node) if piece is node else piece)
        return items

    def _parts(self, node: Node, starts: list[int]) -> list[_Item]:
        """A node's children that hold edits, and the tokens between, from last to first."""
        tokens = self.unit.tokens
        first, done = self._extent(node)
        parts: list[_Item] = []
        if starts[bisect_left(starts, node.start)] <= node.end:
            for child in reversed(node.children()):
                if starts[bisect_left(starts, child.start)] <= child.end:
                    start, end = self._extent(child)
                    if end < done:
                        parts.append(tokens[end if end > first else first : done])
                    parts.append(child)
                    if start < done:
                        done = start if start > first else first
        if first < done:
            parts.append(tokens[first:done])
        return parts

    def _extent(self, node: Node) -> tuple[int, int]:
        """A node's range among all the tokens. A loop takes in the pragmas about it."""
        if not self.unit.directives:
            return node.start, node.end
        positions, tokens = self.unit.positions, self.unit.tokens
        end = positions[node.end - 1] + 1 if node.end else 0
        first = positions[node.start] if node.start < node.end else end
        while type(node) is Loop and _OF_A_LOOP.match(tokens[first - 1].text):
            first -= 1
        return first, end

    def _lasting(self, node: Node) -> list[Token]:
        """The directives that would be lost with a node that is replaced."""
        directives = self.unit.directives
        first = bisect_right(directives, node.start, key=itemgetter(0))
        last = bisect_left(directives, node.end, key=itemgetter(0))
        items = [item.node if isinstance(item, Original) else item for item in self._instead[node]]
        kept = [item for item in items if isinstance(item, Node)]
        return [
            token
            for index, token in directives[first:last]
            if _LASTING.match(token.text)
            and not any(part.start < index < part.end for part in kept)
            and (not _OF_A_BLOCK.match(token.text) or any(index <= part.start for part in kept))
        ]
