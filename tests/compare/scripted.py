"""Comparing one launch on devices whose results are scripted, so that no test needs luck."""

from types import SimpleNamespace

import numpy as np

from clcompat._tools.compare import comparison, replays
from clcompat._tools.compare.bench import Bench, Options
from clcompat._tools.compare.recording.archive import Archive, Build, Launch, Limits
from clcompat._tools.compare.recording.contents import is_same
from clcompat._tools.compare.replay import signatures
from clcompat._tools.compare.replay.building import Built
from clcompat._tools.compare.replays import Result

from ..language.reading import unit_of


class Scripted:
    """A device whose results come from a function of the run's number, variant and inputs."""

    is_compiler = is_simulator = False

    def __init__(self, label, script, body):
        self.label, self.script, self.body, self.runs = label, script, body, 0
        self.target = SimpleNamespace(address=None, profile=SimpleNamespace(driver=label))
        self.worker = SimpleNamespace(stop=lambda: None)

    def build(self, build, variant=None):
        return Built()

    def signature(self, build, kernel):
        source = f"global int state; kernel void k(global float *x) {{ {self.body} }}"
        return signatures.read(unit_of(source), "k")

    def call(self, function, address, *given):
        if function is not replays.run:
            return []
        archive, _, _, variant, inputs, known = given
        self.runs += 1
        value = self.script(self.runs, variant, inputs)
        if isinstance(value, str):
            return Result(fault=value, message="so it was scripted")
        for memory in known:
            if is_same(memory[0], iter([content(value)])):
                return Result(memory)
        return Result([archive.store_result(iter([content(value)]))])


def content(value):
    """Four floats, of which the first or the first few are given, and the rest are 1."""
    return np.float32([*np.atleast_1d(value), 1, 1, 1][:4]).view(np.uint8)


def always(value):
    return lambda *_: value


def in_run(number, value):
    return lambda run, *_: value if run == number else 1


def compared(folder, scripts, body="", unwritten=None, rtol=None, before=0, work_items=4):
    """The findings in a launch that gave 1 when it was recorded, and each device's runs."""
    archive = Archive(folder)
    archive.create(Limits(3, 2**20, ()))
    stored = [archive.store([lambda it=it: [content(it)]], 2**20) for it in (before, 1)]
    argument = {"kind": "buffer", "memory": 0, "offset": 0, "size": 16}
    call = {"kernel": "k", "global": [work_items], "local": [4], "arguments": [argument]}
    launch = Launch("l", "b", 1, ["app.py:1"], 0, call, stored[0], unwritten or {}, stored[1])
    build = Build("b", [], None, "", {}, None, [], [], False, 0)
    devices = [Scripted(*named, body) for named in zip("ab", scripts, strict=False)]
    options = Options(rtol, None, [], 9, None)
    comparer = comparison._Comparer(archive, devices, options)
    comparer.launch(Bench(archive, build, launch, devices[0], options))
    found = [
        (it.kind, *it.devices, *(cause.id for cause in it.causes if cause.id != "clean"))
        for it in comparer.outcome.findings
    ]
    return found, [device.runs for device in devices]
