"""The preprocessor and the checker agree with clang.

CLCOMPAT_TEST_PROGRAMS may name further programs: a folder of .cl files, or a JSON list of
{"file": ..., "options": [...]}. With -s, the counts are printed.
"""

import json
import os
import tomllib
from collections import Counter
from pathlib import Path

import pyopencl
import pytest

from clcompat._language import options
from clcompat._language.errors import Refusal, Unreadable
from clcompat._language.source import SourceFile

from ..effort import FULL
from ..generated.programs import program
from . import oracle

pytestmark = pytest.mark.skipif(not oracle.CLANG, reason="clang-15 is not installed")

HERE = Path(__file__).parent
CASES = {
    name: case
    for path in sorted(HERE.parent.glob("portability/*.toml"))
    for name, case in tomllib.loads(path.read_text(encoding="utf-8")).items()
}
PREPROCESSED = [
    "#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)",
    "#define x 3\n#define f(a) f(x * (a))\n#define z z[0]\n#define t(a) a\nf(f(z)) % t(t(f)(0) + t)(1)",
    '#define s(x) #x\n#define S(x) s(x)\ns( a  "b\\n" \'"\' /* c */ +\\\n1) S(__LINE__) s() S(s(@))',
    "#define c(a, b) a ## b\nc(,) c(1,) c(,2) c(<,<=) c(1e,+) c(c,)(a,b)",
    "#define v(a, ...) f(a, ## __VA_ARGS__) #__VA_ARGS__\nv(1) v(1, 2, 3) v((a, b), c)",
    "#define E\n#define o(a, ...) a __VA_OPT__(+ (__VA_ARGS__) ## ) __VA_OPT__(x)##y\n".replace(
        " ## )", ")"
    )
    + "o(1) o(1, E) o(1, 2)",
    "#define n(REST...) [REST]\nn() n(1, 2)",
    "#define f(x) x __LINE__\nf(\n__LINE__\n) __COUNTER__ f(__COUNTER__) __COUNTER__",
    "#define f(x) [x]\nf(1\n#ifdef f\n2\n#else\n3\n#endif\n) f\n#if 1\n(4)\n#endif",
    r"#if '\x41' == 65 && '\012' == 10 && '\377' < 0 && 'ab' == 24930 && '\e' == 27"
    "\nyes\n#endif",
    "#if -1 > 0u && (1 << 63) > 0 && 0xFFFFFFFFFFFFFFFF > -1 && (0 && 1 / 0) == 0\nyes\n#endif",
    "#if (1 ? -1 : 0u) > 0 && -7 / 2 == -3 && (2, 3) == 3 && ~0 == -1 && true\nyes\n#endif",
    "#define D defined(X)\n#define X\n#if D && defined X && !defined(Y)\nyes\n#endif",
    '#define A 1\n#pragma push_macro("A")\n#undef A\nA\n#pragma pop_macro("A")\nA',
    '#pragma push_macro("FLT_DIG")\n#undef FLT_DIG\nFLT_DIG\n#pragma pop_macro("FLT_DIG")\n'
    "#if FLT_DIG == 6\nFLT_DIG\n#endif",
    '#def\\\nine A\\\nB 1 +\\\n+ 2\nAB a\\\nb "c\\\nd" /\\\n* gone *\\\n/ // gone \\\ngone\nkept',
    "??=define T(x) x??(0??) ??!??! ??/\n1\nT(a) <: :> <% %>\n%:define U(a) %:a a%:%:a\nU(b)",
    "#if 0\n#if 1\n#else\ndon't\n#endif\n#elif 1\nyes\n#else\n#error\n#endif",
    '\f#\vdefine\fA "\xa0"\nA\n#warning a/*.h\nkept /**/',
    '#line 50 "other.cl"\n__LINE__ __FILE__\n# 7 "more.cl"\n__LINE__ __FILE__',
    "#define P(x) _Pragma(#x)\na P(unroll 4) b\n#if __has_builtin(__builtin_expect)\nyes\n#endif",
]


@pytest.mark.parametrize("source", PREPROCESSED)
def test_preprocesses_as_clang_does(source):
    theirs, ours = oracle.preprocessed_by_both(
        SourceFile("k.cl", source), options.parse("-cl-std=CL3.0")
    )
    digraphs = {"<:": "[", ":>": "]", "<%": "{", "%>": "}"}
    assert theirs and ours == [digraphs.get(text, text) for text in theirs]


def test_finds_headers_as_clang_does(tmp_path):
    files = {
        "a/x.h": "first\n#if __has_include_next(<x.h>)\n#include_next <x.h>\n#endif",
        "b/x.h": "second\n#if __has_include_next(<x.h>)\nnever\n#endif",
        "q/y.h": "quoted",
        "a/y.h": "angled",
        "a/sub/z.h": "slashes",
        "b/once.h": "imported",
        "late/last.h": "last",
        "macros.h": "#define FROM_MACROS 7\ndropped",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).write_text(text + "\n")
    source = (
        '#include <x.h>\n#include "y.h"\n#include <y.h>\n#include <sub//z.h>\n#import <once.h>\n'
        "#include <once.h>\n#define H <last.h>\n#if __has_include(H)\n#include H\n#endif\nFROM_MACROS"
    )
    words = "-idirafter {0}/late -isystem{0}/b -I{0}/a -iquote {0}/q -imacros {0}/macros.h"
    theirs, ours = oracle.preprocessed_by_both(
        SourceFile("k.cl", source), options.parse(words.format(tmp_path))
    )
    assert (
        ours
        == theirs
        == ["first", "second", "quoted", "angled", "slashes", "imported", "last", "7"]
    )


def judged(programs):
    """The counts, once it is asserted that nothing is wrong."""
    counts, wrong = Counter(), []
    for file, given in programs:
        try:
            parsed = options.parse(given)
            verdict = oracle.judge(file, parsed) or oracle.judge(
                file, parsed + options.parse("-cl-std=CL2.0")
            )
        except (Refusal, Unreadable):
            verdict = None
        counts.update({"taken by clang" if verdict else "rejected by clang": 1})
        if verdict:
            counts.update(
                expressions=verdict.expressions, calls=verdict.calls, unknown=len(verdict.unknown)
            )
            wrong += verdict.wrong
    print(dict(counts))
    assert wrong == []
    assert counts["unknown"] < counts["expressions"] / 1000
    return counts


def test_types_every_form():
    forms = oracle.file_at(HERE / "forms.cl")
    assert judged([(forms, "-cl-std=CL2.0")])["expressions"] > 400


def test_types_the_cases():
    cases = [case for case in CASES.values() if "files" not in case][:: 1 if FULL else 6]
    judged((SourceFile("k.cl", case["source"]), case.get("options", "")) for case in cases)


def test_types_generated_programs():
    twins = [program(seed).twin for seed in range(200 if FULL else 5)]
    assert not judged((SourceFile("k.cl", it), "-cl-std=CL2.0") for it in twins)[
        "rejected by clang"
    ]


def test_types_the_headers_of_pyopencl():
    folder = Path(pyopencl.__file__).parent / "cl"
    names = ["pyopencl-complex.h", "pyopencl-bessel-j.cl", "pyopencl-random123/philox.cl"]
    source = "#define PYOPENCL_DEFINE_CDOUBLE\n" + "".join(f"#include <{name}>\n" for name in names)
    assert judged([(SourceFile("k.cl", source), ["-I", str(folder)])])["expressions"] > 3000


@pytest.mark.skipif(
    "CLCOMPAT_TEST_PROGRAMS" not in os.environ, reason="no further programs are named"
)
def test_reads_further_programs():
    named = Path(os.environ["CLCOMPAT_TEST_PROGRAMS"])
    listed = (
        [{"file": path, "options": []} for path in sorted(named.rglob("*.cl"))]
        if named.is_dir()
        else json.loads(named.read_text())
    )
    programs = [(oracle.file_at(entry["file"]), entry["options"]) for entry in listed]
    for file, given in programs:
        theirs, ours = oracle.preprocessed_by_both(file, options.parse(given))
        assert theirs in (None, ours), file.name
    judged(programs)
