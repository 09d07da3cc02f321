"""However a header is reached, the build after an edit to it gives the new value."""

import warnings

import pytest

import clcompat

from .builds import PLAIN, run, storing_queue

INCLUDE = '#include "value.h"\n'
# The source, the options and further files. The header is inc/value.h.
WAYS = {
    "include_next": ("#include <value.h>\n", "-I{}/first -I{}/inc", "#include_next <value.h>\n"),
    "import": ('#import "value.h"\n', "-I{}/inc", ""),
    "a macro's name": ("#define H <value.h>\n#include H\n", "-I{}/inc", ""),
    "two slashes": ("#include <inc//value.h>\n", "-I{}", ""),
    "a splice": ('#inc\\\nlude "value.h"\n', "-I{}/inc", ""),
    "a digraph": ('%:include "value.h"\n', "-I{}/inc", ""),
    "form feeds": ('\f#\finclude\v"value.h"\n', "-I{}/inc", ""),
    "a pattern in a warning": (f"#warning see inc/*.h\n{INCLUDE}/**/\n", "-I{}/inc", ""),
    "isystem": ("#include <value.h>\n", "-isystem{}/inc", ""),
    "isystem, apart": ("#include <value.h>\n", "-isystem {}/inc", ""),
    "iquote": (INCLUDE, "-iquote {}/inc", ""),
    "idirafter": (INCLUDE, "-idirafter {}/inc", ""),
    "imacros": ("", "-imacros {}/inc/value.h", ""),
    "include": ("", "-include {}/inc/value.h", ""),
}
REPAIRED = "const int needs_a_repair = 1;\n"


def values_after_edits(source, options, header):
    queue = storing_queue()
    found = []
    for text in ("#define VALUE 1\n", "#define VALUE 2\n"):
        header.parent.mkdir(exist_ok=True)
        header.write_text(text)
        with warnings.catch_warnings(action="ignore"):
            found.append(run(queue, clcompat.Program(queue.context, source + PLAIN).build(options)))
    return found


@pytest.mark.parametrize("way", WAYS)
def test_an_edit_is_noticed(queue, way, tmp_path):
    source, options, first = WAYS[way]
    (tmp_path / "first").mkdir()
    (tmp_path / "first/value.h").write_text(first)
    options = options.replace("{}", str(tmp_path))
    assert values_after_edits(source, options, tmp_path / "inc/value.h") == [1, 2]


@pytest.mark.drivers("oclgrind", "rusticl")
@pytest.mark.parametrize("way", WAYS)
def test_an_edit_is_noticed_in_a_repaired_program(queue, way, tmp_path):
    source, options, first = WAYS[way]
    (tmp_path / "first").mkdir()
    (tmp_path / "first/value.h").write_text(first)
    options = options.replace("{}", str(tmp_path))
    assert values_after_edits(source + REPAIRED, options, tmp_path / "inc/value.h") == [1, 2]


@pytest.mark.drivers("oclgrind")
def test_no_break_spaces_hide_no_header_and_stop_no_repair(queue, tmp_path):
    source = f"\xa0{INCLUDE}\u3000{REPAIRED}"
    assert values_after_edits(source, f"-I{tmp_path}", tmp_path / "value.h") == [1, 2]


@pytest.mark.drivers("intel")
def test_an_edit_to_an_embedded_file_is_noticed(queue, tmp_path):
    data = tmp_path / "data.bin"
    source = f'constant char t[] = {{\n#embed "{data}"\n}};\n#define VALUE (t[14] - 48)\n'
    assert values_after_edits(source, "", data) == [1, 2]


def test_a_header_that_appears_is_noticed(queue, tmp_path):
    source = (
        "#define H <new.h>\n#if __has_include(H)\n#define VALUE 2\n#else\n#define VALUE 1\n#endif\n"
    )
    queue, found = storing_queue(), []
    for _ in range(2):
        program = clcompat.Program(queue.context, source + PLAIN).build(["-I", str(tmp_path)])
        found.append(run(queue, program))
        (tmp_path / "new.h").touch()
    assert found == [1, 2]


@pytest.mark.parametrize(
    ("driver", "variable", "words", "source"),
    [
        ("oclgrind", "OCLGRIND_BUILD_OPTIONS", "-I{}/inc", INCLUDE),
        ("oclgrind", "OCLGRIND_BUILD_OPTIONS", "-include {}/inc/value.h", ""),
        ("oclgrind", "OCLGRIND_BUILD_OPTIONS", "-iprefix {}/ -iwithprefix inc", INCLUDE),
        ("pocl7", "POCL_EXTRA_BUILD_FLAGS", "-I{}/inc", INCLUDE),
    ],
    indirect=["driver"],
)
def test_an_edit_is_noticed_through_a_drivers_variable(driver, variable, words, source, tmp_path):
    script = (
        "import pathlib, sys; from tests.load.test_stale_headers import values_after_edits\n"
        "print(values_after_edits(sys.argv[1], '', pathlib.Path(sys.argv[2])))"
    )
    environment = {variable: words.replace("{}", str(tmp_path))}
    arguments = ["-c", script, source, tmp_path / "inc/value.h"]
    assert driver.output(arguments, env=environment) == "[1, 2]\n"
