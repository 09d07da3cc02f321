"""Seeded kernels with barriers in nested control flow. They have no races.

The variables u0 to u2 are the same throughout a group, and v0 to v2 differ within it.
"""

import random
from typing import NamedTuple

SHAPES = [(12,), (12,), (13,), (6, 2), (3, 4), (5, 3), (2, 3, 2)]
_HEAD = """\
typedef struct { uint a; uchar b[3]; } pair;
#define ROW (get_local_id(2) * get_local_size(1) + get_local_id(1))
#define T ((uint)(ROW * get_local_size(0) + get_local_id(0)))
#define N ((uint)(get_local_size(0) * get_local_size(1) * get_local_size(2)))
#define MEET barrier(CLK_LOCAL_MEM_FENCE)
uint swap(__local uint *s, uint v, uint by) { s[T] = v; MEET; v = s[(T + by) % N]; MEET; return v; }
"""
_KERNEL = """\
__kernel void k(__global uint *out, uint u0) {{
    __local uint s[16];
    size_t row = get_global_id(2) * get_global_size(1) + get_global_id(1);
    out += row * get_global_size(0) + get_global_id(0);
    uint u1 = get_group_id(0) + 1, u2 = 2, v0 = T, v1 = T * 7 + u1, v2 = 3;
{body}
    *out += v0 + 3 * v1 + 5 * v2 + 7 * u2;
}}
"""
_HELPER = """\
uint f{number}(__local uint *s, uint u0, uint v0, uint *kept) {{
    uint u1 = u0 >> 1, u2 = 1, v1 = *kept, v2 = T;
{body}
    *kept += v2;
    return v0 ^ v1;
}}
"""


class Program(NamedTuple):
    source: str
    total: tuple[int, ...]
    group: tuple[int, ...]
    number: int  # the kernel's second argument


class _Place(NamedTuple):
    """What a statement may do where it stands."""

    depth: int
    leave: str  # the statement that ends the function
    in_loop: bool = False
    in_switch: bool = False
    is_last_of_turn: bool = False  # no barrier follows before the loop's next turn
    is_last: bool = False  # nor before the function's end

    def inner(self, **changes):
        return self._replace(depth=self.depth - 1, **changes)


class _Writer:
    def __init__(self, seed):
        self.random, self.helpers, self.names = random.Random(seed), [], 0

    def pick(self, *choices):
        return self.random.choice(choices)

    def name(self, letter):
        self.names += 1
        return f"{letter}_{self.names}"

    def uniform(self):
        left = f"u{self.pick(0, 1, 2)} {self.pick('+', '^', '*')}"
        return f"({left} {self.pick('u0', 'u1', 'u2', 3, 5)})"

    def varying(self):
        other = self.pick("v0", "v1", "v2", "T", "u1", "(uint)get_global_id(0)", 11)
        return f"(v{self.pick(0, 1, 2)} {self.pick('+', '^', '*', '-')} {other})"

    def test(self, value):
        return f"{value} % {self.pick(2, 3, 4)} {self.pick('==', '!=')} {self.pick(0, 1)}"

    def variable(self):
        return f"v{self.pick(0, 1, 2)}"

    def block(self, place, count=None):
        count = count or self.random.randint(1, 3)
        earlier = place._replace(is_last=False, is_last_of_turn=False)
        statements = [self.statement(earlier) for _ in range(count - 1)]
        return "\n".join([*statements, self.statement(place), self.tail(place)])

    def tail(self, place):
        """Code without a barrier, which only some work-items may finish."""
        jumps = [place.leave] * place.is_last + ["continue;"] * place.is_last_of_turn
        if not jumps or self.random.random() < 0.4:
            return ""
        jump = f"if ({self.test(self.varying())}) {self.pick(*jumps)}"
        return f"{jump} {self.plain(place).replace('u2 +=', 'v2 +=')}"  # u2 must stay uniform

    def statement(self, place):
        kinds = [self.plain, self.exchange, self.exchange, self.call, self.jump]
        if place.depth:
            kinds += [self.branch, self.branch, self.loop, self.loop, self.switch]
            kinds += [self.variables, self.gotos, self.expression]
        return self.pick(*kinds)(place)

    def plain(self, place):
        one, counter = self.variable(), self.name("j")
        return self.pick(
            f"{one} += {self.varying()};",
            f"u2 += {self.uniform()};",
            f"if ({self.test(self.varying())}) {one} ^= {self.varying()}; else v2++;",
            f"for (uint {counter} = 0; {counter} < T % 3; {counter}++) {one} += {self.varying()};",
        )

    def exchange(self, place):
        one = self.variable()
        return self.pick(
            f"s[T] = {self.varying()}; MEET; {one} += s[N - 1 - T]; MEET;",
            f"{one} ^= swap(s, {self.varying()}, {self.uniform()} % 7);",
            f"if (T == 0) s[0] = 0; MEET; atomic_add(s, {self.varying()}); MEET; u2 += s[0]; MEET;",
            "MEET;",
        )

    def call(self, place):
        if not self.helpers:
            return self.exchange(place)
        kept = self.name("kept")
        called = f"f{self.random.randrange(len(self.helpers))}(s, {self.uniform()}, v1, &{kept})"
        return f"{{ uint {kept} = v2; v0 += {called}; v2 ^= {kept}; }}"

    def jump(self, place):
        jumps = [place.leave] + ["break;", "continue;"] * 2 * place.in_loop
        jumps += ["break;"] * place.in_switch
        return f"if ({self.test(self.uniform())} && u2 % 2) {self.pick(*jumps)}"

    def branch(self, place):
        then = f"if ({self.test(self.uniform())}) {{\n{self.block(place.inner())}\n}}"
        return self.pick(then, f"{then} else {{\n{self.block(place.inner())}\n}}")

    def loop(self, place):
        inner = place.inner(in_loop=True, in_switch=False, is_last=False, is_last_of_turn=True)
        turn, body, most = self.name("i"), self.block(inner), f"u{self.pick(0, 1)} % 3 + 1"
        return self.pick(
            f"for (uint {turn} = 0; {turn} < {most}; {turn}++) {{\n{body}\n}}",
            f"{{ uint {turn} = {most}; while ({turn}--) {{\n{body}\n}} }}",
            f"{{ uint {turn} = 0; do {{\n{body}\n}} while (++{turn} < {most}); }}",
            f"for (uint {turn} = 0; swap(s, {turn}, 1) * 0 + {turn} < 2; {turn}++) {{\n{body}\n}}",
        )

    def switch(self, place):
        inner = place.inner(in_switch=True, is_last=False, is_last_of_turn=False)
        labels = self.random.sample(["case 0:", "case 1: case 2:", "default:"], self.pick(2, 3))
        cases = [
            f"{label} ;\n{self.block(inner, 1)} {self.pick('break;', 'break;', '')}"
            for label in labels
        ]
        return f"switch ({self.uniform()} % 4) {{\n" + "\n".join(cases) + "\n}"

    def variables(self, place):
        """Variables of several kinds that live across barriers."""
        x, p = self.name("x"), self.name("p")
        before, after = self.pick(
            (
                f"uint {x}[] = {{v0, {self.varying()}, 4}}, *{p} = {x} + T % 3;",
                f"v1 += *{p} + {x}[1];",
            ),
            (f"const uint {x} = {self.varying()}, {p} = 9;", f"v2 ^= {x} + {p};"),
            (
                f"pair {x} = {{v1, {{1, 2}}}}, *const {p} = &{x}; {p}->b[2] = T;",
                f"v0 += {x}.a + {x}.b[2];",
            ),
            (f"uint3 {x} = (uint3)(v0, T, v2);", f"v1 ^= {x}.z + {x}.y;"),
            (f"uint {x} = v0; {{ uint v0 = {x} + 1; MEET; v1 += v0; }}", f"v2 += {x};"),
        )
        inner = place.inner(is_last=False, is_last_of_turn=False)
        return f"{{ {before}\n{self.block(inner)}\n{after} }}"

    def gotos(self, place):
        inner = place.inner(is_last=False, is_last_of_turn=False)
        label, turn, body = self.name("l"), self.name("i"), self.block(inner)
        return self.pick(
            f"if ({self.test(self.uniform())}) goto {label};\n{body}\n{label}: ;",
            f"{{ uint {turn} = 0; {label}: MEET;\n{body}\nif (++{turn} < 2) goto {label}; }}",
        )

    def expression(self, place):
        one, test = self.variable(), self.test(self.uniform())
        swapped = f"swap(s, {self.varying()}, {self.pick(1, 2, 5)})"
        return self.pick(
            f"{one} += {test} ? {swapped} : {self.varying()};",
            f"{one} += {test} {self.pick('&&', '||')} {swapped} % 2;",
            f"{one} += (u2++, swap(s, {swapped}, u2 % 5));",
            f"{one} += ({{ uint w = {swapped}; MEET; w + 1; }});",
        )


def program(seed):
    writer = _Writer(seed)
    for number in range(writer.pick(0, 1, 2)):
        body = writer.block(_Place(writer.pick(1, 2), "return v1 + u2;", is_last=True), 2)
        writer.helpers.append(_HELPER.format(number=number, body=body))
    body = writer.block(_Place(3, "{ *out = v0 ^ v1 ^ v2; return; }", is_last=True))
    group = writer.pick(*SHAPES)
    source = "".join([_HEAD, *writer.helpers, _KERNEL.format(body=body)])
    return Program(source, (2 * group[0], *group[1:]), group, writer.random.randrange(1000))
