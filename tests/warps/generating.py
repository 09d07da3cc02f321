"""Seeded programs that were written for warps, and a model that runs them in warps of 32.

A warp takes each statement together: first every load, then the store. It takes the branches of a
choice in turn, and comes together again after a choice or a loop. Each warp has a part of the
volatile memory to itself. Values go from one warp to another only at barriers.
"""

import random
from dataclasses import dataclass, field

import numpy as np

WARP, SIZE = 32, 96
_LANE = np.arange(WARP, dtype=np.uint32)
_HEAD = """
__kernel void k(__global uint *out, __global const uint *in) {
    __local uint cells[96];
    __local uint board[96];
    const uint t = get_local_id(0), lane = t % 32, warp = t / 32, own = in[96 + t];
    volatile __local uint *s = cells + 32 * warp;
    uint a = in[t], b = t;
    cells[t] = a + 1;
    board[t] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
"""
_PARAMETERS = "volatile __local uint *s, uint lane, uint warp, uint own, uint a, uint b"


@dataclass
class Warp:
    """The variables of one warp in one function, and who has left by which jump."""

    values: dict
    cells: np.ndarray
    left: dict = field(default_factory=dict)

    def value(self, text):
        """Each lane's value of an expression, which reads the same in numpy and in OpenCL C."""
        found = eval(text, {"s": self.cells}, self.values)
        return np.broadcast_to(found, WARP).astype(np.uint32)

    def assign(self, name, values, on):
        self.values[name] = np.where(on, values, self.values[name])

    def caught(self, keyword):
        return self.left.pop(keyword, np.zeros(WARP, bool))


class Generator:
    """Each method returns a statement's text, and a function from who is on to who is then."""

    def __init__(self, seed, has_races):
        self.random = random.Random(seed)
        self.has_races = has_races
        self.helpers = []
        self.counters = 0

    def cell(self):
        """An index that no two lanes share. Without races it is the same throughout."""
        if not self.has_races:
            return "own"
        by = self.random.randrange(1, WARP)
        return self.random.choice(
            ["lane", "own", f"lane ^ {by}", f"(lane + {by}) % 32", "31 - lane"]
        )

    def value(self):
        read = f"s[{self.cell()}]"
        if self.has_races and self.random.random() < 0.3:
            read = self.random.choice(["s[a % 32]", "s[5]", "s[s[lane] % 32]", "s[lane >> 1]"])
        other = self.random.choice(["a", "b", "lane", "7", f"s[{self.cell()}]"])
        return f"{read} {self.random.choice('+^-')} {other} * 3"

    def test(self):
        by = self.random.randrange(1, WARP)
        tests = [f"lane < {by}", f"lane >= {by}", "warp == 1", "a % 3 == 0", "(b & 4) == 0"]
        return self.random.choice([*tests, f"s[{self.cell()}] % 2 == 0"])

    def block(self, depth, jumps, may_meet):
        parts = [self.statement(depth, jumps, may_meet) for _ in range(self.random.randint(1, 3))]

        def run(warp, on):
            for _, step in parts:
                on = step(warp, on)
            return on

        return "{\n" + "\n".join(text for text, _ in parts) + "\n}", run

    def statement(self, depth, jumps, may_meet):
        kinds = ["store"] * 3 + ["load"] * 2 + ["jump"] * bool(jumps) + ["barrier"] * may_meet
        kinds += ["choice", "choice", "loop", "loop", "switch", "call"] * (depth > 0)
        return getattr(self, self.random.choice(kinds))(depth - 1, jumps, may_meet)

    def store(self, *_):
        cell, value, mark = self.cell(), self.value(), self.random.choice(["=", "+=", "^="])
        new = value if mark == "=" else f"s[{cell}] {mark[0]} ({value})"

        def run(warp, on):
            warp.cells[warp.value(cell)[on]] = warp.value(new)[on]
            return on

        return f"s[{cell}] {mark} {value};", run

    def load(self, *_):
        name = self.random.choice("ab")
        value = f"{name} * 5 + ({self.value()})"

        def run(warp, on):
            warp.assign(name, warp.value(value), on)
            return on

        return f"{name} = {value};", run

    def barrier(self, *_):
        return "barrier(CLK_LOCAL_MEM_FENCE);", lambda warp, on: on

    def jump(self, depth, jumps, may_meet):
        test, keyword = self.test(), self.random.choice(jumps)
        before, step = self.random.choice([self.store, self.load])()

        def run(warp, on):
            taken = step(warp, on & (warp.value(test) != 0))
            warp.left[keyword] = warp.caught(keyword) | taken
            return on & ~taken

        return f"if ({test}) {{ {before} {keyword}; }}", run

    def choice(self, depth, jumps, may_meet):
        """Barriers are in one branch at most, since those of two would meet one another."""
        test, has_else = self.test(), self.random.random() < 0.5
        then = self.block(depth, jumps, may_meet)
        other = self.block(depth, jumps, False) if has_else else ("", lambda warp, on: on)

        def run(warp, on):
            holds = warp.value(test) != 0
            return then[1](warp, on & holds) | other[1](warp, on & ~holds)

        return f"if ({test}) {then[0]}{' else ' * has_else}{other[0]}", run

    def switch(self, depth, jumps, may_meet):
        test = self.random.choice(["warp", "lane % 3", "a % 4"])
        inner = [keyword for keyword in jumps if keyword != "break"]
        first, second, rest = (self.block(depth, inner, False) for _ in range(3))

        def run(warp, on):
            case = warp.value(test)
            falling = first[1](warp, on & (case == 0))
            return second[1](warp, falling | on & (case == 1)) | rest[1](warp, on & (case > 1))

        cases = f"case 0: {first[0]} case 1: {second[0]} break; default: {rest[0]}"
        return f"switch ({test}) {{ {cases} }}", run

    def loop(self, depth, jumps, may_meet):
        self.counters += 1
        name, is_do = f"i{self.counters}", self.random.random() < 0.3
        test = f"{name} < {self.random.choice(['2', 'warp + 1', 'lane % 3', 'own % 4'])}"
        body, step = self.block(depth, [*jumps, "break", "continue"], may_meet)

        def run(warp, on):
            outer = {keyword: warp.caught(keyword) for keyword in ("break", "continue")}
            done, turn = np.zeros(WARP, bool), 0
            while on.any():
                warp.values[name] = np.uint32(turn)
                if turn or not is_do:
                    holds = warp.value(test) != 0
                    done, on = done | on & ~holds, on & holds
                on = step(warp, on) | warp.caught("continue")
                turn += 1
            done |= warp.caught("break")
            warp.left |= outer
            return done

        if is_do:
            return f"{{ uint {name} = 0; do {body} while (++{test}); }}", run
        return f"for (uint {name} = 0; {test}; {name}++) {body}", run

    def call(self, depth, jumps, may_meet):
        body, step = self.block(depth, ["return a"], may_meet)
        name = f"helper{len(self.helpers)}"
        self.helpers.append(f"uint {name}({_PARAMETERS}) {{ {body} return a; }}")

        def run(warp, on):
            inner = Warp(dict(warp.values), warp.cells)
            step(inner, on)
            warp.assign("b", inner.values["a"], on)
            return on

        return f"b = {name}(s, lane, warp, own, a, b);", run


def program(seed, has_races=True):
    """A kernel for one group of SIZE, its input, and the output that warps of 32 give."""
    generator, rng = Generator(seed, has_races), np.random.default_rng(seed)
    warps = SIZE // WARP
    given = np.concatenate(
        [rng.integers(0, 1000, SIZE), *(rng.permutation(WARP) for _ in range(warps))]
    )
    given = given.astype(np.uint32)
    # Without races, every work-item also comes to every barrier.
    jumps = ["return"] if has_races else []
    phases = [generator.block(3, jumps, may_meet=has_races) for _ in range(2)]
    exchange = f"""
        board[t] = a + b; out[t] = a ^ b;
        barrier(CLK_LOCAL_MEM_FENCE);
        a += board[(t + 40) % {SIZE}];"""
    last = "out[t] = a + 3 * b + s[own];"
    source = "\n".join([*generator.helpers, _HEAD, phases[0][0], exchange, phases[1][0], last, "}"])
    return source, given, _modelled(phases, given)


def _modelled(phases, given):
    out, board = np.zeros((2, SIZE // WARP, WARP), np.uint32)
    first, own = given.reshape(2, -1, WARP)
    warps = []
    for number in range(SIZE // WARP):
        values = {"lane": _LANE, "warp": np.uint32(number), "own": own[number]}
        values |= {"a": first[number], "b": _LANE + np.uint32(WARP * number)}
        warps.append(Warp(values, first[number] + np.uint32(1)))
    with np.errstate(over="ignore"):
        alive = [phases[0][1](warp, np.ones(WARP, bool)) for warp in warps]
        for number, (warp, on) in enumerate(zip(warps, alive, strict=True)):
            board[number, on], out[number, on] = warp.value("a + b")[on], warp.value("a ^ b")[on]
        received = np.roll(board.ravel(), -40).reshape(-1, WARP)
        for number, (warp, on) in enumerate(zip(warps, alive, strict=True)):
            warp.assign("a", warp.values["a"] + received[number], on)
            on = phases[1][1](warp, on)
            out[number, on] = warp.value("a + 3 * b + s[own]")[on]
    return out.ravel()
