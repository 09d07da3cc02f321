"""Macro definitions and their expansion, by the rules of C99."""

from __future__ import annotations

from dataclasses import dataclass

from . import limits
from .plan import Refusal
from .source import quote
from .tokens import Token, spell, written

_Hidden = frozenset[str]  # the macros whose expansion a token came from
_Item = tuple[Token, _Hidden]
_NONE: _Hidden = frozenset()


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
    def __init__(self) -> None:
        self.macros: dict[str, Macro] = {}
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
        body = macro.body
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
                text = _stringified([item[0] for item in arguments[following]])
                part = [(Token(text, "literal", at.file, at.offset, token.spaced), hide)]
                position += 1
            elif token.text in arguments:
                given = arguments[token.text]
                if not paste and following != "##":
                    if token.text not in expanded:
                        expanded[token.text] = self._expand(given, depth + 1)
                    given = expanded[token.text]
                part = [(old.respelled(old.text), hide | more) for old, more in given]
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
