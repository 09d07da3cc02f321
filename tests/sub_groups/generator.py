"""Seeded programs whose control flow differs between lanes, and what they compute.

An expression is its text and a function of the variables and the lanes that evaluate it. A
statement is its text and a function from those to the lanes that reach its end.
"""

import random

import numpy as np

from .running import POSITION, required

_NAMES = ("a", "b", "c")


class Frame(dict):
    """The variables of one call, in all the lanes of a sub-group."""

    def __init__(self, count, **variables):
        super().__init__(variables, result=np.zeros(count, np.uint32))
        self.exits = {"break": [], "continue": []}

    def assign(self, name, on, values):
        self[name] = np.where(on, values, self.get(name, 0)).astype(np.uint32)

    def leave(self, kind, on):
        self.exits[kind][-1] = self.exits[kind][-1] | on
        return on & False


class Generator:
    def __init__(self, seed, meetings=4):
        self.random, self.helper, self.counters = random.Random(seed), None, 0
        self.meetings = meetings

    def leaf(self):
        name = self.random.choice([*_NAMES, "lane", "lane", "team"])
        factor = self.random.randrange(1, 9)
        return f"({name} * {factor}u + 1u)", lambda f, on: f[name] * np.uint32(factor) + 1

    def test(self, depth=1):
        (text, value), divisor = self.expression(depth), self.random.choice([2, 3, 5])
        return f"({text} % {divisor}u)", lambda f, on: value(f, on) % divisor != 0

    def expression(self, depth=2):
        kind = self.random.choice(["leaf", "sum", "scan", "?", "&&", "||", "call", "+"])
        if not depth or kind == "leaf" or not self.meetings or (kind == "call" and not self.helper):
            return self.leaf()
        self.meetings -= kind in ("sum", "scan", "call")
        (one, first), (two, second) = self.expression(depth - 1), self.expression(depth - 1)
        if kind == "sum":
            return f"sub_group_non_uniform_reduce_add({one})", lambda f, on: np.full(
                len(on), first(f, on)[on].sum(dtype=np.uint32)
            )
        if kind == "scan":
            text = f"sub_group_non_uniform_scan_inclusive_add({one})"
            return text, lambda f, on: (first(f, on) * on).cumsum(dtype=np.uint32)
        if kind == "call":
            return f"helper({one}, team)", lambda f, on: self.helper(first(f, on), f["team"], on)
        if kind == "+":
            return f"({one} + {two})", lambda f, on: first(f, on) + second(f, on)
        test, holds = self.test(0)

        def chosen(f, on):
            taken = holds(f, on)
            if kind == "?":
                return np.where(taken, first(f, on & taken), second(f, on & ~taken))
            odd = first(f, on & (taken == (kind == "&&"))) % 2 != 0
            return (taken & odd if kind == "&&" else taken | odd).astype(np.uint32)

        rest = f"{one} : {two}" if kind == "?" else f"{one} % 2u"
        return f"(uint)({test} {kind} {rest})", chosen

    def block(self, depth, jumps, count=2):
        parts = [self.statement(depth, jumps) for _ in range(count)]

        def run(f, on):
            for _, part in parts:
                on = part(f, on)
            return on

        return "{ " + "\n".join(text for text, _ in parts) + " }", run

    def statement(self, depth, jumps):
        kinds = [self.assignment, self.jump] + [self.branch, self.loop, self.switch] * bool(depth)
        return self.random.choice([self.assignment, *kinds])(depth - 1, jumps)

    def assignment(self, depth, jumps):
        name, (text, value) = self.random.choice(_NAMES), self.expression()

        def run(f, on):
            f.assign(name, on, f[name] + value(f, on))
            return on

        forms = [f"{name} += {text};", f"{{ const uint t[] = {{{text}}}, u = t[0]; {name} += u; }}"]
        return self.random.choice(forms), run

    def jump(self, depth, jumps):
        kind, (test, holds) = self.random.choice(jumps), self.test()
        text, value = self.expression(1) if kind == "return" else ("", None)

        def run(f, on):
            going = on & ~holds(f, on)
            f.assign("result", going, value(f, going)) if value else f.leave(kind, going)
            return on & ~going

        return f"if (!{test}) {kind} {text};", run

    def branch(self, depth, jumps):
        test, holds = self.test()
        (one, first), (two, second) = self.block(depth, jumps), self.block(depth, jumps, 1)

        def run(f, on):
            taken = holds(f, on)
            return first(f, on & taken) | second(f, on & ~taken)

        return f"if {test} {one} else {two}", run

    def loop(self, depth, jumps):
        self.counters += 1
        name, form = f"n{self.counters}", self.random.choice(["for", "while", "do"])
        end, limit = self.random.choice([self.expression(1), ("2u", lambda f, on: np.uint32(2))])
        text, body = self.block(depth, ["return", "break", "continue"])

        def run(f, on):
            for exits in f.exits.values():
                exits.append(on & False)
            for turn in range(5):
                if turn or form != "do":
                    more = turn < limit(f, on) % 4
                    f.leave("break", on & ~more)
                    on = on & more
                f.exits["continue"][-1] = on & False
                on = body(f, on) | f.exits["continue"][-1]
            f.exits["continue"].pop()
            return f.exits["break"].pop()

        forms = {
            "for": f"for (uint {name} = 0; {name} < {end} % 4u; {name}++) {text}",
            "while": f"{{ uint {name} = 0; while ({name}++ < {end} % 4u) {text} }}",
            "do": f"{{ uint {name} = 0; do {text} while (++{name} < {end} % 4u); }}",
        }
        return forms[form], run

    def switch(self, depth, jumps):
        text, value = self.expression(1)
        cases = [self.block(depth, [*jumps, "break"], 1) for _ in range(2)]
        last, falls = self.random.choice(["default", "case 1"]), self.random.random() < 0.5

        def run(f, on):
            key = value(f, on) % 3
            entries = [on & (key == 0), on & (key != 0 if last == "default" else key == 1)]
            f.exits["break"].append(on & ~entries[0] & ~entries[1])
            on = cases[0][1](f, entries[0])
            on = cases[1][1](f, (on if falls else f.leave("break", on)) | entries[1])
            return on | f.exits["break"].pop()

        between = "" if falls else "break;"
        return (
            f"switch ({text} % 3u) {{ case 0: {cases[0][0]} {between} {last}: {cases[1][0]} }}",
            run,
        )

    def function(self, name, depth):
        text, body = self.block(depth, ["return"])

        def run(a, team, on):
            lane = np.arange(len(on), dtype=np.uint32)
            f = Frame(len(on), a=a, b=lane * 0 + 3, c=team, team=team, lane=lane)
            on = body(f, on)
            f.assign("result", on, (f["a"] ^ f["b"] ^ f["c"])[on].sum(dtype=np.uint32) + lane)
            return f["result"]

        head = f"uint {name}(uint a, uint team) {{"
        head += "uint lane = get_sub_group_local_id(), b = 3, c = team;"
        tail = "return sub_group_non_uniform_reduce_add(a ^ b ^ c) + lane; }"
        return f"{head}\n{text}\n{tail}\n", run


def program(seed, size):
    """The source, and a function from a work-group's input and a sub-group's size to its output."""
    generator = Generator(seed, meetings=2)
    helper, generator.helper = generator.function("helper", 1)
    generator.meetings = 4
    main, run = generator.function("work", 2)
    kernel = f"""{required(size)} __kernel void k(__global uint *out, __global uint *in) {{
        out[{POSITION}] = work(in[{POSITION}], get_sub_group_id()); }}"""

    def expected(given, width):
        parts = [given[at : at + width] for at in range(0, len(given), width)]
        return np.concatenate(
            [run(it, np.full(len(it), team, np.uint32), it == it) for team, it in enumerate(parts)]
        )

    return helper + main + kernel, expected
