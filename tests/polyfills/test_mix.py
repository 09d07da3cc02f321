import numpy as np

from .kernels import DTYPES, WIDTHS, Lanes, hostile, native, polyfilled, pragmas, supported


def test_blends_every_type_and_width_by_a_vector_or_a_scalar(queue):
    rng = np.random.default_rng(2)
    types = supported(queue, ["float", "double", "half"])
    lanes = Lanes()
    for name in types:
        x, y = rng.uniform(-4, 4, (2, Lanes.COUNT)).astype(DTYPES[name])
        a = rng.uniform(0, 1, Lanes.COUNT).astype(DTYPES[name])
        a[:2] = 0, 1
        load_x, load_y, load_a = (lanes.operand(name, values) for values in (x, y, a))
        for width in WIDTHS:
            ends = f"{load_x(width)}, {load_y(width)}"
            shared = np.repeat(a, width)[: Lanes.COUNT]
            lanes.call(name, name, width, f"mix({ends}, {load_a(width)})", x + (y - x) * a)
            lanes.call(name, name, width, f"mix({ends}, {load_a(1)})", x + (y - x) * shared)

    source = pragmas(types) + lanes.source
    ours = lanes.results(polyfilled(queue, ["mix"], source, hostile(queue)))
    theirs = lanes.results(native(queue, source))
    for (label, got, want), (_, own, _) in zip(ours, theirs, strict=True):
        rounding = 16 * np.finfo(want.dtype).eps  # a compiler may fuse the multiply and the add
        np.testing.assert_allclose(got, want, rtol=0, atol=rounding, err_msg=label)
        np.testing.assert_allclose(got, own, rtol=0, atol=rounding, err_msg=label)
