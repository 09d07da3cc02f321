"""The other built-ins are within a fraction of an ulp of mpmath, and have their special values."""

import numpy as np
import pytest

from ..drivers import DRIVERS
from .accuracy import GROUPS, worst_error
from .calls import Call, Kernel, parts
from .samples import FULL

PARTS = parts(GROUPS)
# Building is what takes the time, so by default some drivers get only a share of the groups.
SHARES = {
    "pocl3": ["exponentials", "special"],
    "intel": ["trigonometry", "geometry"],
    "oclgrind": ["arcs", "hyperbolic", "geometry"],
}
RUNS = [
    (name, part) for name in DRIVERS for part in PARTS if FULL or part in SHARES.get(name, PARTS)
]


@pytest.mark.parametrize(("driver", "part"), RUNS, indirect=["driver"])
def test_errors_are_within_bounds(queue, driver, part):
    few, many = (20, 1_000) if driver.name == "oclgrind" else (300, 100_000)  # it interprets
    kernel = Kernel(queue, [function.call for function in PARTS[part]])
    worst = [(it.bound, *worst_error(kernel, it, many if FULL else few)) for it in PARTS[part]]
    assert [f"{where}: {error} ulps" for bound, error, where in worst if error > bound] == []


@pytest.mark.drivers("pocl7")
def test_results_that_a_double_can_hold_are_exact(queue):
    n = np.arange(1.0, 23.0)
    cases = {
        "exp2": ([48 * n - 1122], 2 ** (48 * n - 1122)),
        "exp10": ([n], [10**k for k in range(1, 23)]),
        "log2": ([2 ** (40 * n)], 40 * n),
        "log10": ([np.cumprod(np.full(22, 10.0))], n),
        "cbrt": ([-(n**3)], -n),
        "pow": ([n, np.full(22, 11.0)], [k**11 for k in range(1, 23)]),
        "hypot": ([3 * n, 4 * n], 5 * n),
        "tgamma": ([n + 1], np.cumprod(n)),
    }
    calls = {name: Call(name, ("double",) * len(given)) for name, (given, _) in cases.items()}
    kernel = Kernel(queue, calls.values())
    for name, (given, want) in cases.items():
        assert kernel(calls[name], *given)[0].tolist() == list(want), name


@pytest.mark.drivers("pocl7")
def test_lgamma_r_gives_the_sign_of_gamma_and_zero_at_poles(queue):
    signs = {3: 1, 1e-320: 1, np.inf: 1, -1e-320: -1, -0.5: -1, -1.5: 1, -2.5: -1, 0: 0, -3: 0}
    call = Call("lgamma_r", ("double", "int*"))
    logarithms, got = Kernel(queue, [call])(call, np.array(list(signs), np.float64))
    assert got.tolist() == list(signs.values())
    assert logarithms[0] == np.log(2)
