"""The lowering, before and after. The numbers in the names of its routines are left out."""

import re

import pytest

from clcompat._catalogue.library import Library
from clcompat._features.reals.formats import Formats
from clcompat._features.reals.lanewise import Lanewise
from clcompat._features.reals.large_kernels import CalledOperations, large_functions
from clcompat._features.reals.lowering import lower
from clcompat._features.reals.rewriter import Rewriter
from clcompat._features.reals.steering import steer_calls
from clcompat._language.printer import Changes
from clcompat._language.types import DOUBLE, HALF
from clcompat._passes.editing.routines import Routines

from ..language.reading import unit_of

OVERLOAD = "__attribute__((overloadable))"


def lowered(source, large_from=0):
    unit, formats = unit_of(source), Formats(frozenset({DOUBLE, HALF}))
    routines = Routines(Library(["//@ clcompat_f64_sqrt\n"]))
    changes, large = Changes(unit), large_functions(unit, large_from, separate=False)
    called = CalledOperations(changes, routines, large, is_chained=True)
    rewriter = Rewriter(unit, changes, formats, Lanewise(formats, routines), called, False)
    lower(rewriter)
    steer_calls(changes, routines, large, separate=False)
    text = "".join(token.text for token in rewriter.changes.result().tokens)
    return re.sub(r"_\d+", "", text).replace("clcompat_", "$"), list(map(str, rewriter.refusals))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "double f(double x, int n) { return sqrt(x) * n; }",
            "$double f($double x, int n) { return $mul($sqrt(x), $convert(n)); }",
        ),
        (
            "double sqrt(double); double f(double x) { return sqrt(x); }",
            "$double $d_sqrt($double); $double f($double x) { return $sqrt(x); }",
        ),
        ("constant double x = 1 / 4.0;", "constant $double x = 0x3fd0000000000000UL;"),
        ("float f(float x) { return x * 2; }", "float f(float x) { return x * 2; }"),
        (
            "int f(half2 h) { return h.x ? h.y < 1.0h : 0; }",
            "int f($half2 h) { return $truth((h.x)) ? $lt(h.y, ((ushort)0x3c00)) : 0; }",
        ),
        (
            "void f(double *p, double y) { *p++ -= y; }",
            "void f($double *p, $double y) { ({ ulong $operand = y; "
            "__typeof__((p++) + 0) $place = (p++); (*$place) = $sub($operand, (*$place)); }); }",
        ),
        (
            f"{OVERLOAD} int f(double); {OVERLOAD} int f(ulong); int g(double x) {{ f(x); }}",
            f"{OVERLOAD} int $d_f($double); {OVERLOAD} int f(ulong); "
            "int g($double x) { $d_f(x); }",
        ),
    ],
)
def test_lowers(before, after):
    assert lowered(before) == (after.replace(" ", ""), [])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "kernel void k(double x) { x += x * x; x = sqrt(x) * (x - x); }",
            "kernel void k($double x) { (x = $chained_add(x, $chained_mul(x, x)).bits);"
            "x = $chained_mul($chained_sqrt(x), ($chained_sub(x, x))).bits; }",
        ),
        (  # what a small kernel reaches keeps its form
            "double f(double x) { return x * x; } kernel void s(double x) { f(x); }"
            "kernel void k(double x) { x = f(x) / x; }",
            "__attribute__((__always_inline__, __internal_linkage__))"
            "$double f($double x) { return $mul(x, x); } kernel void s($double x) { f(x); }"
            "kernel void k($double x) { x = $chained_div(f(x), x).bits; }",
        ),
        (
            "__attribute__((noinline)) void f(double x) {}"
            "kernel void k(double x) { f(x / x / x); }",
            "__attribute__((noinline)) void f($double x) {}"
            "kernel void k($double x) {"
            "(f($chained_div($chained_div(x, x), x).bits), $nothing()); }",
        ),
    ],
)
def test_lowers_a_large_kernel(before, after):
    text, refusals = lowered(before, large_from=2)
    assert (text.replace("$f64_", "$"), refusals) == (after.replace(" ", ""), [])


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("int f(double x) { return ~x; }", "cannot take double"),
        ("int f(int *p, double x) { return p[x]; }", "cannot take"),
        ("double f(double x) { return x + unheard_of(); }", "cannot tell the type"),
        ("double f(double x, float y) { return 2 * fmin(x, y); }", "no one function fmin"),
        ("double f(double x) { return __builtin_fabs(x); }", "Use OpenCL's own function"),
        ("long double x;", "reserved"),
    ],
)
def test_refuses_what_an_integer_would_let_through(source, reason):
    assert reason in lowered(source)[1][0]
