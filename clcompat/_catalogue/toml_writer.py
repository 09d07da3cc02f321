"""Writing TOML, which the standard library only reads."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any


def assignments(table: Mapping[str, Any]) -> str:
    """A line for each key. The keys must be bare ones."""
    return "".join(f"{key} = {_value(value)}\n" for key, value in table.items())


def _value(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{key} = {_value(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    text = re.sub(r'["\\]', r"\\\g<0>", value)
    text = re.sub(r"[\0-\x08\x0b-\x1f\x7f]", lambda found: f"\\u{ord(found[0]):04x}", text)
    return f'"""\n{text}"""' if "\n" in text else f'"{text}"'
