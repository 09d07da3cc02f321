"""Seeded programs that mix what the passes touch.

Each is valid OpenCL C 2.0 without undefined behaviour. Some also have forms that no driver with
doubles takes, such as `fmax(x, 1.0)` or `__local` in a helper. Those are written «form|plain»,
and the twin of the program has the plain side.

Every pointer is to the work-item's own four uints, in private, local or global memory.
"""

import random
import re
from dataclasses import dataclass

ITEMS = 8
_POINTER_FORMS = ["uint *{}", "uint *{}", "word *{}", "cells {}", "again {}", "uint *const {}"]
_TYPES = """\
typedef uint word;
typedef word *cells;
typedef cells again;
typedef uint (*rows)[2];
typedef struct { uint a[2], b, c; } quad, *quads;
enum { ONE = 1, MANY = 0x80000003u };
#define TWICE(x) ((x) + (x))
#define JOIN(a, b) a##b
#define APPLY(f, ...) f(__VA_ARGS__)
#define OVERLOAD __attribute__((overloadable))
"""
_DOUBLES = """\
#pragma OPENCL FP_CONTRACT OFF
typedef double real;
__constant real weights[] = {1.0 / 3, -2, 1e15 + 1, 0.25f};
OVERLOAD uint digest(ulong x) { return x % 1000003; }
OVERLOAD uint digest(real x) { return digest(as_ulong(x + 0.0)) + 1; }
"""


@dataclass(frozen=True)
class Program:
    source: str
    options: str
    twin: str  # for a driver with generic pointers, as OpenCL C 2.0


@dataclass(frozen=True)
class _Helper:
    name: str
    parameters: tuple[str, ...]  # "value" or "pointer"
    result: str = "value"
    writes: bool = False


class _Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.has_twin = self.random.random() < 0.4
        self.count = 0
        self.top, self.helpers, self.tables, self.locals = [_TYPES], [], [], []

    def pick(self, *choices):
        return self.random.choice(choices)

    def name(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def number(self):
        return f"{self.random.randrange(1, 50)}u"

    def numbers(self):
        return "{" + ", ".join(self.number() for _ in range(4)) + "}"

    def either(self, form, plain):
        return f"«{form}|{plain}»" if self.has_twin else plain

    def pointer(self, scope, depth=1):
        base = self.random.choice(scope["pointer"])
        givers = [it for it in self.helpers if it.result == "pointer"]
        if depth and givers and self.random.random() < 0.2:
            return self.call(self.random.choice(givers), scope, depth - 1)
        forms = ["{}", "{}", "{}", "({} + 0)", "&{}[0]", "(uint *)(void *){}", "(1 ? {} : 0)"]
        return self.pick(*forms).format(base)

    def call(self, helper, scope, depth):
        arguments = [
            self.pointer(scope, depth)
            if kind == "pointer"
            else f"(uint)({self.value(scope, depth)})"
            for kind in helper.parameters
        ]
        listed = ", ".join(arguments)
        return self.pick(f"{helper.name}({listed})", f"APPLY({helper.name}, {listed})")

    def value(self, scope, depth=2):
        """One without side effects."""
        if depth <= 0:
            return self.pick(self.number(), *scope["value"], *scope["value"], "ONE", "MANY")

        def inner():
            return self.value(scope, depth - 1)

        def pointer():
            return self.pointer(scope, depth - 1)

        pure = [it for it in self.helpers if not it.writes and it.result == "value"]
        forms = [
            lambda: f"({inner()} {self.pick(*'+-*^|&')} {inner()})",
            lambda: f"({pointer()})[{inner()} & 3]",
            lambda: f"((quads){pointer()})->{self.pick('a[1]', 'b', 'c')}",
            lambda: f"((rows){pointer()})[1][{inner()} & 1]",
            lambda: f"vload2(1, {pointer()}).y",
            lambda: f"TWICE({inner()})",
            lambda: f"(({inner()} & 1) ? {inner()} : {inner()})",
            lambda: f"JOIN(c, tz)((uint){inner()} | 256u)",
            lambda: f"(uint)((uint *){pointer()} == {pointer()})",
            lambda: self.rotation(scope),
            lambda: f"(uint)(((ulong)(uint){inner()} * 0x9E3779B97F4A7C15ULL) & 0xFFFFull)",
            lambda: f"(uint)all((uint2)({inner()} & 7) > 2u && (uint2)({inner()} & 3) != 0u)",
            lambda: f"(uint)fmax((float)({inner()} & 15), {self.either('4.0', '4.0f')})",
            lambda: f"(uint)((float2)({inner()} & 15) * {self.either('2.0', '2.0f')}).y",
            lambda: f"min((uint){inner()}, (uint){inner()})",
        ]
        if self.tables:
            forms += [lambda: f"{self.random.choice(self.tables)}[{inner()} & 3]"] * 2
        if pure:
            forms += [lambda: self.call(self.random.choice(pure), scope, depth - 1)] * 4
        return self.random.choice(forms)()

    def rotation(self, scope):
        rotated = self.random.choice(scope["value"])
        return f"({rotated} << 5 | {rotated} >> 27)"

    def statement(self, scope, writes, depth=2):
        new, other = self.name("v"), self.name("v")

        def value():
            return self.value(scope)

        def pointer():
            return self.pointer(scope)

        def block():
            inner = {kind: list(names) for kind, names in scope.items()}
            return " ".join(self.statement(inner, writes, depth - 1) for _ in range(2))

        def declared(text, **names):
            for kind, name in names.items():
                scope[kind].append(name)
            return text

        forms = [
            lambda: f"h = h * 31 + {value()};",
            lambda: declared(
                f"{self.pick(*_POINTER_FORMS).format(new)} = {pointer()};", pointer=new
            ),
            lambda: declared(
                f"uint {other} = {value()}, *{new} = {pointer()};", pointer=new, value=other
            ),
            lambda: declared(f"uint {new}[4] = {self.numbers()};", pointer=new),
            lambda: (
                f"for (uint *{new} = {pointer()}, {other} = 0; {other} < 3; {other}++) h += *{new}++;"
            ),
            lambda: f"uint *{new} = {pointer()}, **{other} = &{new}; ++*{other}; h ^= *{new};",
            lambda: (
                f"struct {{ uint n, *p; }} {new} = {{{value()}, {pointer()}}}; h += {new}.p[{new}.n & 3];"
            ),
            lambda: f"static const uint {new}[4] = {self.numbers()}; h += {new}[h & 3];",
            lambda: (
                f"enum {{ {other} = 2 }}; typedef struct {{ uint a[{other}]; }} {new}_t; "
                f"static const {new}_t {new}[] = {{{{{{1, sizeof(h)}}}}, {{{{3, {other}}}}}}}; "
                f"{new}_t {new}_copy = {new}[h & 1]; h += {new}_copy.a[1];"
            ),
            lambda: f'char {new}[] = "abcd"; h += {new}[h & 3];',
            lambda: f"h += *(uint *)((size_t){pointer()} + 4);",
        ]
        if writes:
            writers = [it for it in self.helpers if it.writes]
            forms += [
                lambda: (
                    f"{{ uint t = {value()}; ({pointer()})[h & 3] {self.pick('=', '+=', '^=')} t; }}"
                )
            ] * 2
            if writers:
                forms += [lambda: f"h += {self.call(self.random.choice(writers), scope, 1)};"] * 4
        if depth:
            forms += [lambda: f"if ({value()} & 1) {{ {block()} }} else {{ {block()} }}"]
        return self.random.choice(forms)()

    def table(self):
        name = self.name("table")
        qualifiers = self.pick("const", "static const", "__global const", "__constant", "")
        self.top.append(f"{qualifiers} {self.pick('uint', 'word')} {name}[4] = {self.numbers()};\n")
        self.tables.append(name)

    def helper(self):
        result = self.pick("value", "value", "value", "pointer")
        parameters = ("pointer", *self.pick((), ("value",), ("pointer",), ("value", "pointer")))
        writes = result == "value" and self.random.random() < 0.5
        taken = {(it.name, len(it.parameters)) for it in self.helpers}
        shared = self.pick("get", "get", "min", "popcount", "mix", "rotate")
        overloads = self.random.random() < 0.4 and (shared, len(parameters)) not in taken
        helper = _Helper(shared if overloads else self.name("f"), parameters, result, writes)
        scope = {"value": ["h"], "pointer": []}
        listed = []
        for kind in parameters:
            scope[kind].append(name := self.name("p"))
            listed.append(
                self.pick(*_POINTER_FORMS).format(name) if kind == "pointer" else f"uint {name}"
            )
        given = list(scope["pointer"])
        storage = self.pick("", "", "static ", "static inline ") + "OVERLOAD " * overloads
        returns = "uint" if result == "value" else self.pick("uint *", "cells")
        head = f"{storage}{returns} {helper.name}({', '.join(listed)})"
        body = [self.statement(scope, writes) for _ in range(self.random.randrange(1, 4))]
        last = "h" if result == "value" else f"{self.random.choice(given)} + (h & 0)"
        self.top += [f"{head};\n"] * (self.random.random() < 0.3)
        lines = [f"uint h = {self.number()};", *body, f"return {last};"]
        self.top.append(f"{head} {{\n    " + "\n    ".join(lines) + "\n}\n")
        self.helpers.append(helper)

    def together(self):
        """A statement that the whole group runs."""
        name = self.name("shared")
        swap = (
            f"{name}[i] = h; barrier(CLK_LOCAL_MEM_FENCE); "
            f"h += {name}[{ITEMS - 1} - i]; barrier(CLK_LOCAL_MEM_FENCE);"
        )
        declaration = f"__local word {name}[{ITEMS}];"
        match self.pick("sum", "sum in helper", "block", "helper"):
            case "sum":
                return "h += work_group_reduce_add(h);"
            case "sum in helper":
                self.top.append(
                    f"uint {name}(uint *p) {{ return work_group_scan_inclusive_add(*p); }}\n"
                )
                return f"h += {name}({self.pick('own', 'mine', 'row')});"
            case "block":
                self.locals.append(self.either("", declaration))
                return f"{{ {self.either(declaration, '')} {swap} }}"
        self.locals.append(self.either("", declaration))
        parameter, argument = (
            self.either("", f", __local uint *{name}"),
            self.either("", f", {name}"),
        )
        body = f"{self.either(declaration, '')} {swap} return h;"
        self.top.append(f"uint {name}_swap(uint h, uint i{parameter}) {{ {body} }}\n")
        return f"h = {name}_swap(h, i{argument});"

    def text(self):
        for _ in range(self.random.randrange(3)):
            self.table()
        for _ in range(self.random.randrange(1, 5)):
            self.helper()
        scope = {"value": ["h", "i"], "pointer": ["own", "mine", "row"]}
        body = [
            self.together() if self.random.random() < 0.1 else self.statement(scope, True)
            for _ in range(self.random.randrange(3, 7))
        ]
        body += [
            f"h += {self.call(it, scope, 1)}{'[1]' * (it.result == 'pointer')};"
            for it in self.helpers
        ]
        lines = [
            f"__local uint all_rows[{ITEMS}][4]; {' '.join(self.locals)}",
            "uint i = get_global_id(0), h = i, own[4];",
            "__global uint *mine = out + 4 * i; __local uint *row = all_rows[i];",
            "for (uint n = 0; n < 4; n++) own[n] = i + n, mine[n] = 3 * i + n, row[n] = 7 * i ^ n;",
            *body,
            "for (uint n = 0; n < 4; n++) mine[n] = (mine[n] * 31 + own[n]) * 31 + row[n] + h;",
        ]
        return (
            "".join(self.top)
            + "__kernel void k(__global uint *out) {\n    "
            + "\n    ".join(lines)
            + "\n}\n"
        )


class _WriterOfDoubles(_Writer):
    """Only operations that are exact, on values that stay finite."""

    def __init__(self, seed):
        super().__init__(seed)
        self.top.append(_DOUBLES)

    def real(self, scope, depth=2):
        if depth <= 0:
            whole = f"(uint)({_Writer.value(self, scope, 1)})"
            literals = "0.1", "M_PI", "1e-310", "-0x1.8p3", "(real)2.5f"
            return self.pick(self.pick(*literals), f"(real){whole}", f"weights[{whole} & 3]")

        def inner():
            return self.real(scope, depth - 1)

        forms = [
            lambda: f"({inner()} {self.pick(*'+-*')} {inner()})",
            lambda: f"({inner()} {self.pick(*'+-*')} {self.pick('3', '0.7f', *scope['value'])})",
            lambda: f"({inner()} / (fabs({inner()}) + 1))",
            lambda: f"sqrt(fabs({inner()}))",
            lambda: f"{self.pick('fmax', 'copysign', 'fdim')}({inner()}, {inner()})",
            lambda: f"({inner()} {self.pick('<', '>=', '!=')} {inner()} ? {inner()} : 7)",
            lambda: f"((double2)({inner()}, 2).yx * {inner()}).{self.pick('x', 'y', 'hi')}",
            lambda: f"TWICE(-({inner()}))",
            lambda: f"(real)convert_float_rtz({inner()})",
        ]
        return self.random.choice(forms)()

    def value(self, scope, depth=2):
        if depth > 0 and self.random.random() < 0.15:
            return f"digest({self.real(scope, 1)})"
        return super().value(scope, depth)

    def statement(self, scope, writes, depth=2):
        if self.random.random() < 0.7:
            return super().statement(scope, writes, depth)
        new, mark = self.name("d"), self.pick("+=", "-=", "*=")
        first, second = self.real(scope), self.real(scope)
        return self.pick(
            f"real {new} = {first}; {new} {mark} {second}; h += digest({new}++); h ^= digest({new});",
            f"double {new}[2] = {{{first}, 1}}, *{new}_p = {new}; *{new}_p++ {mark} {second}; "
            f"h += digest({new}_p[-1]) + digest(as_ulong(*{new}_p));",
            f"struct {{ char c; double2 v; }} {new} = {{1, {first}}}; {new}.v.y {mark} {second}; "
            f"if ({new}.v.x) h += digest({new}.v.y) + sizeof {new};",
            f"h += convert_int_sat_rtn({first}) + !{second};",
        )


def program(seed, doubles=False):
    writer = (_WriterOfDoubles if doubles else _Writer)(seed)
    text = writer.text()
    source, twin = (re.sub(r"«([^«»|]*)\|([^«»|]*)»", side, text) for side in (r"\1", r"\2"))
    return Program(source, writer.pick("-cl-std=CL2.0", "-cl-std=CL2.0", ""), twin)
