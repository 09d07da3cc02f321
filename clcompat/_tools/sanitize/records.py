"""What the sanitized processes and the command pass each other, through a private folder."""

from __future__ import annotations

import json
import os
import pickle
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..._engine.sourcemap import Output
from .flows import Flows

ZERO_ADDRESS = "0xd1f1de000000"  # what a division by zero writes to
OURS = "clcompat "  # starts a line of JSON among Oclgrind's text


@dataclass(frozen=True)
class Program:
    output: Output
    source: str
    name: str
    built_at: str
    files: list[str]  # those that the source may have come from, the likeliest first
    flows: Flows


@dataclass(frozen=True)
class Folder:
    path: str

    @property
    def log(self) -> str:
        """The path of a named pipe. Oclgrind would empty a plain file for each new context."""
        return os.path.join(self.path, "log")

    @property
    def has_programs(self) -> bool:
        return len(os.listdir(self.path)) > 1

    def tell(self, **record: Any) -> None:
        with open(self.log, "w", encoding="ascii") as log:
            log.write(f"\n{OURS}{json.dumps(record)}\n\n")

    def save(self, program: Program) -> str:
        """Store a program, and return the label that stands for it in Oclgrind's reports."""
        key = uuid.uuid4().hex
        Path(self.path, key).write_bytes(pickle.dumps(program))
        return f"<{key}>"

    def load(self, label: str) -> Program | None:
        key = label.strip("<>")
        if not key.isalnum() or not os.path.isfile(file := Path(self.path, key)):
            return None
        program: Program = pickle.loads(file.read_bytes())
        return program
