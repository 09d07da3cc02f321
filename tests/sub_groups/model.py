"""What each sub-group function gives, from the specifications.

A function takes the values of one sub-group's lanes, the lanes that make the call, the present lane
and the size of a full sub-group. It returns None where the result is undefined.
"""

from functools import reduce

import numpy as np

OPERATIONS = {
    "add": np.add,
    "mul": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}


def identity(operation, dtype):
    limits = (-np.inf, np.inf) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if operation == "and":
        return ~dtype.type(0)
    return dtype.type({"mul": 1, "max": limits[0], "min": limits[1]}.get(operation, 0))


def fold(operation, takes_part):
    def model(x, on, lane, width):
        if operation.startswith("logical"):
            x = (x != 0).astype(np.int32)
        plain = operation.removeprefix("logical_")
        start = 1 if operation == "logical_and" else identity(plain, x.dtype)
        with np.errstate(over="ignore"):
            return reduce(OPERATIONS[plain], [x[it] for it in on if takes_part(it, lane)], start)

    return model


def moved(source):
    def model(x, on, lane, width):
        return x[found] if (found := source(lane, width, on)) in on else None

    return model


def joined(offset):
    """Intel's shuffles of two values, of which the second is the first plus 1."""

    def model(x, on, lane, width):
        turn, found = divmod(lane + offset(width), width)
        return x[found] + x.dtype.type(turn) if found in on else None

    return model


def _words(lanes):
    return [sum(1 << it % 32 for it in lanes if it // 32 == word) for word in range(4)]


_SPANS = {
    "reduce": lambda other, lane: True,
    "scan_inclusive": lambda other, lane: other <= lane,
    "scan_exclusive": lambda other, lane: other < lane,
}


def _arithmetic(operations):
    calls = {}
    for operation in operations:
        truth = "!!" * operation.startswith("logical")
        for kind, span in _SPANS.items():
            calls[f"{truth}sub_group_non_uniform_{kind}_{operation}(x)"] = fold(operation, span)
        calls[f"{truth}sub_group_clustered_reduce_{operation}(x, 4)"] = fold(
            operation, lambda other, lane: other // 4 == lane // 4
        )
    return calls


# Every work-item of the sub-group must make these.
BY_ALL = {
    **{
        f"sub_group_{kind}_{operation}(x)": fold(operation, span)
        for kind, span in _SPANS.items()
        for operation in ("add", "min", "max")
    },
    "sub_group_broadcast(x, 2)": moved(lambda lane, width, on: 2),
    "!!sub_group_all(x != 1)": lambda x, on, lane, width: all(x != 1),
    "!!sub_group_any(-(x == 1))": lambda x, on, lane, width: any(x == 1),
}
MOVES = {
    "sub_group_shuffle(x, lane / 2)": moved(lambda lane, width, on: lane // 2),
    "sub_group_shuffle_xor(x, 3)": moved(lambda lane, width, on: lane ^ 3),
    "sub_group_shuffle_up(x, 2)": moved(lambda lane, width, on: lane - 2),
    "sub_group_shuffle_down(x, 3)": moved(lambda lane, width, on: lane + 3),
    "sub_group_rotate(x, -3)": moved(lambda lane, width, on: (lane - 3) % width),
    "sub_group_clustered_rotate(x, 1, 4)": moved(lambda lane, w, on: lane & ~3 | (lane + 1) % 4),
    "sub_group_broadcast_first(x)": moved(lambda lane, width, on: on[0]),
    "sub_group_non_uniform_broadcast(x, 1)": moved(lambda lane, width, on: 1),
    "intel_sub_group_shuffle(x, lane ^ 1)": moved(lambda lane, width, on: lane ^ 1),
    "intel_sub_group_shuffle_xor(x, 2)": moved(lambda lane, width, on: lane ^ 2),
    "intel_sub_group_shuffle_down(x, (T)(x + (T)1), 3)": joined(lambda width: 3),
    "intel_sub_group_shuffle_up(x, (T)(x + (T)1), 2)": joined(lambda width: width - 2),
    "!!sub_group_non_uniform_all_equal(x)": lambda x, on, lane, width: len(set(x[on])) == 1,
}
ON_NUMBERS = MOVES | _arithmetic(["add", "mul", "min", "max"])
ON_INTEGERS = _arithmetic(["and", "or", "xor"])
VOTES = {
    **_arithmetic(["logical_and", "logical_or", "logical_xor"]),
    "!!sub_group_elect()": lambda x, on, lane, width: lane == on[0],
    "!!sub_group_non_uniform_all(x)": lambda x, on, lane, width: all(x[on]),
    "!!sub_group_non_uniform_any(x == 2)": lambda x, on, lane, width: any(x[on] == 2),
}


def _of_ballot(model):
    return lambda x, on, lane, width: model([it for it in on if x[it]], lane)


def _mask(word, holds):
    return lambda x, on, lane, width: _words([it for it in range(width) if holds(it, lane)])[word]


_RELATIONS = {"eq": np.equal, "ge": np.greater_equal, "gt": np.greater}
_RELATIONS |= {"le": np.less_equal, "lt": np.less}
BALLOTS = {
    **{
        f"ballot.s{word}": _of_ballot(lambda votes, lane, word=word: _words(votes)[word])
        for word in range(4)
    },
    **{
        f"get_sub_group_{name}_mask().s{word}": _mask(word, holds)
        for name, holds in _RELATIONS.items()
        for word in (0, 1, 3)
    },
    "!!sub_group_inverse_ballot(ballot)": _of_ballot(lambda votes, lane: lane in votes),
    "!!sub_group_ballot_bit_extract(ballot, lane / 2)": _of_ballot(lambda v, lane: lane // 2 in v),
    "sub_group_ballot_bit_count(ballot)": _of_ballot(lambda votes, lane: len(votes)),
    "sub_group_ballot_bit_count((uint4)~0u)": lambda x, on, lane, width: width,
    "sub_group_ballot_inclusive_scan(ballot)": _of_ballot(lambda v, n: sum(it <= n for it in v)),
    "sub_group_ballot_exclusive_scan(ballot)": _of_ballot(lambda v, n: sum(it < n for it in v)),
    "sub_group_ballot_find_lsb(ballot)": _of_ballot(lambda votes, lane: min(votes, default=None)),
    "sub_group_ballot_find_msb(ballot)": _of_ballot(lambda votes, lane: max(votes, default=None)),
}
