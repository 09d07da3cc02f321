"""Each feature on a small and a large input, against pyopencl with the same thing done by hand.

Builds are cold unless they say otherwise, and their times are the processor's.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from . import sources, table
from .fitting import limit_devices
from .sampling import Sample, alternate, both, seconds
from .startup import launches

_COUNTS = (2, 40)  # of kernels, preludes, units and so on
_WORK_ITEMS = (2**10, 2**20)
_GROUP = 256
# By the name of its file, the workaround that each emulation forces on.
_EMULATIONS = {
    "doubles": "emulate-double",
    "halves": "emulate-half",
    "sub_groups": "emulate-sub-groups",
    "dot_products": "emulate-dot-product",
    "warps": "lock-step",
    "atomics": "emulate-64-bit-atomics",
}


def _is_ours(cl: Any) -> bool:
    return bool(cl.__name__ == "clcompat")


def _context(cl: Any) -> Any:
    warnings.simplefilter("ignore")
    return cl.create_some_context(interactive=False)


def _processor(call: Callable[[], object], times: int = 1) -> float:
    start = time.process_time()
    for _ in range(times):
        call()
    return (time.process_time() - start) / times


def _built(cl: Any, context: Any, source: str) -> Any:
    return cl.Program(context, source).build([] if _is_ours(cl) else ["-DBY_HAND"])


def _built_cold(cl: Any, context: Any, source: str) -> Any:
    return _built(cl, context, sources.unseen(source))


def _emulation(cl: Any, name: str) -> Iterator[Sample]:
    context, label = _context(cl), name.replace("sub_", "sub-").replace("_", " ").capitalize()
    queue = cl.CommandQueue(context)
    if _is_ours(cl):
        cl.configure(context, {"enable": [_EMULATIONS[name]]})
    program = _built(cl, context, sources.numbered(f"features/{name}", 1, first=7))
    assert not _is_ours(cl) or _EMULATIONS[name] in cl.explain(program).applied
    kernel = program.step_7
    host = np.random.default_rng(0).integers(0, 2**32, max(_WORK_ITEMS), np.uint32)
    given, out = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=host) for _ in "ab")

    def run(size: int) -> float:
        return seconds(lambda: kernel(queue, (size,), (_GROUP,), given, out).wait())

    run(len(host))
    cl.enqueue_copy(queue, host, out)
    while True:
        sample = {"result": float(host.sum(dtype=np.uint64))}
        for count in _COUNTS:
            build = partial(_built_cold, cl, context, sources.numbered(f"features/{name}", count))
            sample[f"{label}: building {count} kernels"] = _processor(build)
        for size in _WORK_ITEMS:
            sample[f"{label}: running {size:,} work-items"] = min(run(size) for _ in range(5))
        yield sample


def _fitting(cl: Any) -> Iterator[Sample]:
    """From the source to the first result, for a group of 256 on a device that allows 64."""
    if _is_ours(cl):
        limit_devices(cl, max_work_group_size=64)
    context, size = _context(cl), _GROUP if _is_ours(cl) else 64
    queue, host = cl.CommandQueue(context), np.zeros(_GROUP, np.uint32)
    out = cl.Buffer(context, cl.mem_flags.READ_WRITE, host.nbytes)

    def launch(count: int) -> None:
        steps = sources.numbered("features/exchange", count)
        source = sources.read("features/fitting").replace("EXCHANGES", steps)
        _built_cold(cl, context, source).exchange(queue, (size,), (size,), out)
        cl.enqueue_copy(queue, host, out)

    while True:
        sample = {
            f"Fitting: first launch, {2 * count} barriers": seconds(partial(launch, count))
            for count in (1, 10)
        }
        yield sample | {"result": float(host.sum(dtype=np.uint64))}


def _links(cl: Any) -> Iterator[Sample]:
    context = _context(cl)

    def link(count: int) -> None:
        texts = (sources.numbered("stage", 1, number) for number in range(count))
        marked = (sources.unseen(text).replace("serial", f"s{n}") for n, text in enumerate(texts))
        cl.link_program(context, [cl.Program(context, text).compile() for text in marked])

    while True:
        yield {f"Links: {count} units": _processor(partial(link, count)) for count in (2, 20)}


def _plans(cl: Any) -> Iterator[Sample]:
    """pyopencl's way to learn what a compiler gets is to build it, or to ask for its source."""
    context = _context(cl)
    profile = _is_ours(cl) and cl.DeviceProfile.from_device(context.devices[0])
    texts = {size: sources.sized(size * 1000) for size in (2, 100)}
    programs = {size: _built(cl, context, text) for size, text in texts.items()}

    def explain(size: int) -> str:
        return cl.explain(programs[size]).source if profile else programs[size].source

    def prepare(size: int) -> object:
        text = sources.unseen(texts[size])
        return cl.prepare(text, "", profile) if profile else _built(cl, context, text)

    while True:
        sample = {}
        for size in texts:
            sample[f"explain, {size} kB"] = _processor(partial(explain, size), 200)
            sample[f"prepare against a build, {size} kB"] = _processor(partial(prepare, size))
        yield sample


def _configured(cl: Any, folder: str) -> Iterator[Sample]:
    """Builds with preludes, from scopes, a table or a pin. By hand, they are in the source."""
    context, own = _context(cl), sources.numbered("stage", 1, first=max(_COUNTS))

    def build(configs: list[Any], count: int, is_cold: bool) -> None:
        source = own if _is_ours(cl) else sources.numbered("stage", count) + own
        call = partial(_built_cold if is_cold else _built, cl, context, source)
        for config in configs if _is_ours(cl) else ():
            call = cl.using(config)(call)
        assert call().num_kernels == count + 1

    while True:
        sample = {}
        for count in _COUNTS:
            preludes = [{"text": sources.numbered("stage", 1, number)} for number in range(count)]
            ways = {
                f"Preludes: {count}": [{"prelude": preludes}],
                f"Scopes: {count} nested": [{"prelude": prelude} for prelude in preludes],
                f"Pins: {count} preludes": [{"set": os.path.join(folder, f"pin{count}")}],
            }
            for label, configs in ways.items():
                sample[f"{label}, cold build"] = _processor(partial(build, configs, count, True))
                sample[f"{label}, warm build"] = _processor(partial(build, configs, count, False))
        yield sample


def _freeze_pins(folder: Path) -> None:
    for count in _COUNTS:
        texts = (sources.numbered("stage", 1, number) for number in range(count))
        config = folder / f"{count}.toml"
        config.write_text("".join(f"[[prelude]]\ntext = '''{text}'''\n" for text in texts))
        words = ["freeze", str(folder / f"pin{count}"), "--library", "--name=acme", "--version=1"]
        subprocess.check_output(
            [sys.executable, "-m", "clcompat", *words],
            cwd=Path(__file__).parents[1],
            env={**os.environ, "CLCOMPAT_CONFIG": str(config)},
        )


def _first_builds(source: str, switch: str) -> Iterator[Sample]:
    """The first build on a device that we have not measured, with no verdict stored."""
    while True:
        with tempfile.TemporaryDirectory() as cache:
            variables = {"CLCOMPAT_DRIVER": "unknown", "CLCOMPAT_CACHE_DIR": cache}
            variables["CLCOMPAT_SELF_TEST"] = switch
            yield next(launches("clcompat", "build", source=source, unseen=True, **variables))


def _self_tests(effort: float) -> Iterator[str]:
    calls = ["sign", "cbrt", "sinpi", "lgamma", "tgamma", "cospi", "tanpi", "normalize"]
    for count in (1, len(calls)):
        terms = " + ".join(f"{name}(*x)" for name in calls[:count])
        source = f"__kernel void k(__global float *x) {{ *x = {terms}; }}\n"
        off, on = (partial(_first_builds, source, switch) for switch in "01")
        times = alternate(off, on, effort, warm_up=0)["task"]
        yield table.ratio(f"Self-tests: first build with {count} to test, against none", times)


def _rows(measure: Callable[..., Iterator[Sample]], effort: float, *given: object) -> Iterator[str]:
    taken = alternate(*both(measure, *given), 2 * effort)
    by_hand, ours = taken.pop("result", (0, 0))
    assert by_hand == ours, f"{measure.__name__}{given}: the two versions disagree"
    return (table.ratio(label, pair) for label, pair in taken.items())


def rows(device: Any, effort: float) -> Iterator[str]:
    yield from _rows(_plans, effort)
    with tempfile.TemporaryDirectory() as folder:
        _freeze_pins(Path(folder))
        yield from _rows(_configured, effort, folder)
    for name in _EMULATIONS:
        yield from _rows(_emulation, effort, name)
    yield from _rows(_fitting, effort)
    yield from _rows(_links, effort)
    yield from _self_tests(effort)
