"""Macro definitions and their expansion, by the rules of C99."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from . import limits
from .plan import Refusal
from .source import quote
from .tokens import Token, spell, written

_Hidden = frozenset[str]  # the macros whose expansion a token came from
_Item = tuple[Token, _Hidden]
_NONE: _Hidden = frozenset()
_SCANNED = " "  # among a token's hidden names: it was in an argument that has been expanded
_DRIVERS = re.compile(r"(?:[A-Z]\w*[A-Z0-9]|__\w+|cl_\w+)")  # what a driver may define


class Malformed(Exception):
    """Text that no preprocessor accepts. The real compiler words the error."""


class TooLarge(Refusal):
    """An expansion past our limit, which matters only if the program must be rewritten."""


@dataclass(frozen=True)
class Macro:
    parameters: tuple[str, ...] | None
    variadic: bool
    body: list[Token]

    @property
    def spelling(self) -> tuple[tuple[str, ...] | None, str]:
        return self.parameters, spell(self.body)


def read_definition(line: list[Token]) -> tuple[str, Macro]:
    """The macro that the tokens after `#define` give."""
    if not line or line[0].kind != "name":
        raise Malformed
    if len(line) < 2 or line[1].text != "(" or line[1].spaced:
        return line[0].text, Macro(None, False, line[1:])
    texts = [token.text for token in line]
    if ")" not in texts:
        raise Malformed
    close = texts.index(")")
    names = [text for text in texts[2:close] if text not in (",", "...")]
    variadic = texts[close - 1] == "..."
    if variadic and texts[close - 2] in "(,":
        names.append("__VA_ARGS__")
    return texts[0], Macro(tuple(names), variadic, line[close + 1 :])


class Expander:
    def __init__(self, of_driver: Callable[[str], str | None] = lambda _: None) -> None:
        self.macros: dict[str, Macro] = {}
        self._of_driver = of_driver
        self._produced = 0
        self._counter = 0

    def expand(self, tokens: list[Token]) -> list[Token]:
        return [token for token, _ in self._expand([(token, _NONE) for token in tokens], 0)]

    def _expand(self, items: list[_Item], depth: int) -> list[_Item]:
        pending, done = items[::-1], []
        while pending:
            token, hidden = item = pending.pop()
            macro = self.macros.get(token.text)
            if macro is None or token.text in hidden:
                done.append((self._built_in(token), hidden) if token.text[:2] == "__" else item)
                continue
            arguments: dict[str, list[_Item]] = {}
            if macro.parameters is not None:
                if not pending or pending[-1][0].text != "(":
                    done.append(item)
                    continue
                arguments, closing = _take_arguments(pending, macro)
                hidden &= closing
            result = self._substitute(macro, arguments, token, hidden | {token.text}, depth)
            self._produced += len(result) + 1
            if self._produced > limits.EXPANDED_TOKENS or depth > limits.MACRO_DEPTH:
                raise TooLarge(
                    f"{token.place}: macros expand to over {limits.EXPANDED_TOKENS} tokens, or "
                    f"nest over {limits.MACRO_DEPTH} deep. Turn the largest into functions."
                )
            pending += reversed(result)
        return done

    def _built_in(self, token: Token) -> Token:
        if token.text == "__LINE__":
            line = token.file.presumed(token.file.line_of(token.offset))[1]
            return token.respelled(str(line), "number")
        if token.text == "__FILE__":
            return token.respelled(quote(token.place.name), "literal")
        if token.text == "__COUNTER__":
            self._counter += 1
            return token.respelled(str(self._counter - 1), "number")
        return token

    def _substitute(
        self, macro: Macro, arguments: dict[str, list[_Item]], at: Token, hide: _Hidden, depth: int
    ) -> list[_Item]:
        body = _with_options(macro, arguments) if macro.variadic else macro.body
        expanded: dict[str, list[_Item]] = {}
        result: list[_Item] = []
        paste = left_empty = False
        position = 0
        while position < len(body):
            token = body[position]
            position += 1
            if token.text == "##":
                paste = True
                continue
            following = body[position].text if position < len(body) else ""
            if token.text == "#" and following in arguments:
                text = _stringified([item[0] for item in self._in_full(arguments[following])])
                part = [(Token(text, "literal", at.file, at.offset, token.spaced), hide)]
                position += 1
            elif token.text in arguments:
                given, marks = arguments[token.text], hide
                if paste or following == "##":
                    given = self._in_full(given)
                else:
                    if token.text not in expanded:
                        expanded[token.text] = self._expand(given, depth + 1)
                    given, marks = expanded[token.text], hide | {_SCANNED}
                part = [(old.respelled(old.text), marks | more) for old, more in given]
                if part:
                    part[0][0].spaced = token.spaced
            else:
                new = Token(token.text, token.kind, at.file, at.offset, token.spaced, token)
                part = [(new, hide)]
            if paste and not left_empty and result:
                rest = macro.variadic and macro.parameters and token.text == macro.parameters[-1]
                if rest and result[-1][0].text == ",":  # GNU: `, ## __VA_ARGS__`
                    result[-1:] = result[-1:] if part else []
                elif part:
                    part[0] = _pasted(result.pop()[0], part[0][0]), hide
            left_empty = not part and (left_empty or not paste)
            paste = False
            result += part
        if result:
            result[0][0].spaced = at.spaced
        return result

    def _in_full(self, operand: list[_Item]) -> list[_Item]:
        """The driver's macros stay as they are, except where # or ## would see their value."""
        items: list[_Item] = []
        for token, hidden in operand:
            due = _SCANNED in hidden and token.text not in self.macros
            value = self._of_driver(token.text) if due and _DRIVERS.fullmatch(token.text) else None
            made = [token] if value is None else written(value, token)
            items += [(new, hidden) for new in made]
        return items


def _with_options(macro: Macro, arguments: dict[str, list[_Item]]) -> list[Token]:
    """The body, with each __VA_OPT__(...) decided."""
    wanted = bool(macro.parameters and arguments[macro.parameters[-1]])
    body: list[Token] = []
    depth = 0
    for token in macro.body:
        if depth or token.text == "__VA_OPT__":
            before = depth
            depth += {"__VA_OPT__": 1, "(": 1, ")": -1}.get(token.text, 0)
            body += [token] if wanted and min(before, depth) > 1 else []
            depth = 0 if depth == 1 and token.text == ")" else depth
        else:
            body.append(token)
    return body


def _take_arguments(pending: list[_Item], macro: Macro) -> tuple[dict[str, list[_Item]], _Hidden]:
    names = macro.parameters or ()
    values: list[list[_Item]] = [[]]
    depth = 0
    pending.pop()
    while pending:
        token, hidden = item = pending.pop()
        if token.text == ")" and depth == 0:
            if macro.variadic and len(values) == len(names) - 1:
                values.append([])
            if len(values) != len(names) and (names or values != [[]]):
                raise Malformed
            return dict(zip(names, values, strict=False)), hidden
        depth += (token.text == "(") - (token.text == ")")
        if token.text == "," and depth == 0 and not (macro.variadic and len(values) == len(names)):
            values.append([])
        else:
            values[-1].append(item)
    raise Malformed


def _stringified(tokens: list[Token]) -> str:
    parts: list[str] = []
    for token in tokens:
        literal = token.kind == "literal"
        text = token.text.replace("\\", "\\\\").replace('"', '\\"') if literal else token.text
        parts.append(f" {text}" if parts and token.spaced else text)
    return f'"{"".join(parts)}"'


def _pasted(left: Token, right: Token) -> Token:
    joined = written(left.text + right.text, left)
    if len(joined) != 1:
        raise Malformed
    return left.respelled(joined[0].text, joined[0].kind)
