"""Seeded properties of include expansion and the source map, with a C compiler as the judge."""

import re
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from clcompat._engine.sourcemap import Output
from clcompat._language.includes import Headers
from clcompat._language.options import Option
from clcompat._language.preprocess import Roots, preprocess
from clcompat._language.source import SourceFile

FILES = 4
# MARK becomes a word that tells its file, line and column.
LINES = [
    *("MARK", "\t MARK MARK", "/* é\n */ MARK", "MARK \\\n MARK", "", "MARK __LINE__"),
    *("// INCLUDE", "#define ON", "#undef ON", "INCLUDE", "  INCLUDE // why", "INCLUDE /*\n*/"),
    *("#ifdef ON\nINCLUDE\n#else\nMARK\n#endif", "#if 0\nINCLUDE\n#elif 1\nINCLUDE\n#endif"),
]
GUARDS = ["{}", "#pragma once\n{}", "#ifndef SELF\n#define SELF\n{}\n#endif"]
MARK = re.compile(r"at_(\d+)_(\d+)_(\d+)")


@st.composite
def projects(draw):
    """The text of each file. One includes only later ones, and the first is the program."""
    texts = []
    for number in range(FILES):
        text = "\n".join(draw(st.lists(st.sampled_from(LINES), max_size=6)))
        # A compiler takes headers with the same text for one.
        text = draw(st.sampled_from(GUARDS if number else GUARDS[:1])).format(f"MARK\n{text}")
        text = text.replace("SELF", f"GUARD{number}") + draw(st.sampled_from(["", "\n"]))
        while "INCLUDE" in text:
            target = draw(st.integers(number + 1, FILES))
            text = text.replace("INCLUDE", f'#include "{target}.h"', 1)
        while (at := text.find("MARK")) >= 0:
            lines = text[:at].encode().split(b"\n")
            text = text.replace("MARK", f"at_{number}_{len(lines)}_{len(lines[-1]) + 1}", 1)
        ending = draw(st.sampled_from(["\n", "\r\n"]))
        texts.append(draw(st.sampled_from(["", "\ufeff"])) + text.replace("\n", ending))
    return [*texts, ""]


@contextmanager
def saved(texts):
    with tempfile.TemporaryDirectory() as folder:
        for number, text in enumerate(texts):
            Path(folder, f"{number}.h").write_bytes(text.encode())
        yield SourceFile("0.h", texts[0]), Headers([Option("-I", folder)], {}), folder


def by_the_compiler(text, folders=()):
    command = ["gcc", "-E", "-P", "-nostdinc", *(f"-I{folder}" for folder in folders), "-"]
    return subprocess.check_output(command, input=text.encode()).decode().split()


def assert_marks_map_back(output):
    for number, line in enumerate(output.text.split("\n"), 1):
        for mark in MARK.finditer(line):
            column = len(line[: mark.start()].encode()) + 1
            place, _ = output.locate("<kernel>", number, column)
            assert (Path(place.name).stem, str(place.line), str(place.column)) == mark.groups()


@settings(max_examples=150)
@given(projects())
def test_both_kinds_of_expansion_mean_what_the_includes_did(texts):
    with saved(texts) as (main, headers, folder):
        wanted = by_the_compiler(texts[0], [folder])
        output = Output(headers)
        output.add_with_includes(main)
        expanded = preprocess(Roots.of(main, []), headers, dict.fromkeys)
    assert by_the_compiler(output.text) == wanted
    assert [token.text for token in expanded if not token.is_directive] == wanted


@settings(max_examples=150)
@given(projects())
def test_every_place_in_either_output_maps_back(texts):
    with saved(texts) as (main, headers, _):
        inlined, expanded = Output(headers), Output(headers)
        for output in (inlined, expanded):
            output.add(SourceFile("<clcompat prelude>", "int a;\nint b;", ours=True))
        inlined.add_with_includes(main)
        expanded.add_tokens(preprocess(Roots.of(main, []), headers, dict.fromkeys))
    assert_marks_map_back(inlined)
    assert_marks_map_back(expanded)
