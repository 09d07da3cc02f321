"""Running a workaround's reproducer on a device. The driver may crash: use a process to spare."""

from __future__ import annotations

import contextlib
import re
import sys
import tempfile
import uuid
import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl

from ..._config.settings import Settings, project_settings
from ..._devices.profile import DeviceProfile, offers
from ..._devices.recorded import recorded_profiles
from ..._pyopencl.errors import native
from ..._pyopencl.programs import as_text
from ..._runtime import contexts, guards
from ..._toml.table import Table, read_table
from ..compare.replay import standalone

Case = Mapping[str, Any]

_KEYS = (
    *("source", "link_with", "options", "files", "edited_files", "kernel", "global", "local"),
    *("want", "listed", "error", "or_error", "needs", "only_with", "not_on", "quiet", "reload"),
    *("gl_sharing", "earlier_options", "hidden_by", "fails_on", "simulate", "refusable"),
    *("unsafe", "safe_on_cpu", "without", "fails_for", "encoding", "images", "link_options"),
    "samplers",
)
_OUTCOMES = ("want", "listed", "error", "or_error", "needs", "refusable")


class BuildFailure(str):
    """The words for a fault that showed before any kernel ran."""


def read(path: Path) -> Case:
    """Read a reproducer.toml. Raises ConfigError for a mistake in it."""
    table = read_table(path)
    table.allow(*_KEYS, "self_test")
    _check(table)
    if "self_test" in table.data:
        form = table.table("self_test")
        form.allow(*_KEYS)
        _check(form._replace(data=for_self_test(table.data)))
    return table.data


def for_self_test(case: Case) -> dict[str, Any]:
    """The form in which a self-test looks for the fault. A `want` there stands alone."""
    form = case.get("self_test", {})
    dropped = _OUTCOMES if "want" in form else ()
    return {**{key: value for key, value in case.items() if key not in dropped}, **form}


def _check(table: Table) -> None:
    table.required("source")
    simulate = table.table("simulate")
    simulate.allow("profile", "driver_version", "before", "unless", "error", "only_with")
    for key in ("link_with", "kernel", "listed", "needs", "only_with", "not_on"):
        table.text(key)
    for key in ("options", "link_options", "fails_on", "fails_for", "hidden_by", "without"):
        table.strings(key)
    for key in ("quiet", "reload", "gl_sharing", "refusable", "unsafe", "safe_on_cpu"):
        table.get(key, bool, False)
    for part, key in ((table, "error"), (table, "or_error"), (simulate, "error")):
        part.text(key)
        part.patterns(key)
    for files in (table.table("files"), table.table("edited_files")):
        for name in files.data:
            files.text(name)
    if table.text("encoding") not in ("", "latin-1"):
        raise table.error("encoding", 'must be "latin-1". Leave it out for UTF-8.')
    for image in table.tables("images"):
        image.allow("kind", "size", "channel")
        if not hasattr(pyopencl.mem_object_type, image.required("kind").removesuffix("_t").upper()):
            raise image.error("kind", 'must be the type of an image, such as "image2d_t".')
        if not image.get("size", list, []):
            raise image.error("size", "must be a list of sizes, such as [4, 4].")
    for sampler in table.tables("samplers"):
        sampler.allow("addressing", "filter")
        if not hasattr(pyopencl.addressing_mode, sampler.required("addressing")):
            raise sampler.error("addressing", 'must be a mode, such as "CLAMP_TO_EDGE".')
        if sampler.required("filter") not in ("NEAREST", "LINEAR"):
            raise sampler.error("filter", 'must be "NEAREST" or "LINEAR".')
    _check_numbers(table)


def _check_numbers(table: Table) -> None:
    case = table.data
    for key in ("global", "local"):
        size = case.get(key, [8])
        if not (isinstance(size, list) and size and all(type(n) is int and n > 0 for n in size)):
            raise table.error(key, f"must be a list of sizes, such as [8], not {size!r}.")
    if "want" not in case and ("listed" in case or ("error" in case and "needs" not in case)):
        return
    want, count = case.get("want"), int(np.prod(case.get("global", [8])))
    values = want if isinstance(want, list) else [want]
    if len(values) not in (1, count) or not all(type(value) in (int, float) for value in values):
        raise table.error("want", f"must be one number, or {count}: one for each work-item.")


def applies(device: pyopencl.Device, case: Case) -> bool:
    """Whether the device has what the case cannot do without, and is not excused from it."""
    if case.get("not_on") == device.platform.name:
        return False
    if "encoding" in case and sys.platform != "linux":  # elsewhere a file's name is Unicode
        return False
    return "only_with" not in case or bool(
        offers(DeviceProfile.from_device(device), case["only_with"])
    )


def judge(
    device: pyopencl.Device, case: Case, config: Mapping[str, Any], *, simulated: bool = False
) -> str:
    """What is wrong with the case under this configuration, or "" if nothing is.

    With `simulated`, the device plays the driver of the case's [simulate] table.
    """
    settings = project_settings().layered(config)
    if "without" in case:
        settings = settings.layered({"disable": case["without"]})
    return judge_under(device, case, settings, simulated=simulated)


def judge_under(
    device: pyopencl.Device, case: Case, settings: Settings, *, simulated: bool = False
) -> str:
    """Like judge(), with settings in place of the project's."""
    context = _context(device)
    contexts.forget(context)
    entry = contexts.track(context, settings)
    if simulated and "simulate" in case:
        changes = dict(case["simulate"])
        profile = recorded_profiles()[changes.pop("profile")]
        changes.pop("only_with", None)
        before, unless = changes.pop("before", ""), changes.pop("unless", "")
        case = {**case, "error": changes.pop("error", case.get("error"))}
        if profile.extensions is None:
            changes["extensions"] = frozenset(device.extensions.split())
        contexts.simulate(context, replace(profile, **changes), before, unless)
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        guards.undone_afterwards(),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always")
        verdict = _verdict(context, entry, settings, case)
    noisy = any(item.category is pyopencl.CompilerWarning for item in caught)
    return verdict or ("a needless CompilerWarning" if noisy and case.get("quiet") else "")


@cache
def _context(device: pyopencl.Device) -> Any:
    """The one context for all cases. On a GPU, making one takes longer than a case."""
    return native.Context([device])


def _verdict(context: Any, entry: contexts.Entry, settings: Settings, case: Case) -> str:
    device = context.devices[0]
    profile = entry.profile(device)
    refusal = None if offers(profile, case.get("needs", "")) else case.get("error")
    try:
        if case.get("gl_sharing"):
            guards.check_gl_sharing(settings, [profile])
        if "earlier_options" in case:
            fresh = f"__kernel void k{uuid.uuid4().hex}(void) {{}}"  # so that no cache answers
            pyopencl.Program(context, fresh).build(case["earlier_options"])
        program = _build(context, case, "files")
        if "edited_files" in case:
            program = _build(context, case, "edited_files")
        if case.get("reload"):
            program = pyopencl.Program(context, [device], program.binaries).build()
        if refusal is not None:
            return "built, but must be refused"
        out = _run(context, program, case)
    except pyopencl.Error as error:
        if case.get("refusable") and error.routine == "clBuildProgram":
            return ""
        if "or_error" in case and re.search(case["or_error"], str(error)):
            return ""
        if refusal is None:
            return _in_one_line(error)
        if re.search(refusal, str(error)):
            return ""
        return BuildFailure(f"the error does not match {refusal!r}")
    want = float(bool(offers(profile, case["listed"]))) if "listed" in case else case["want"]
    return "" if np.allclose(out, want, rtol=1e-5) else f"wrong result: {out[:8].tolist()}"


def _in_one_line(error: pyopencl.Error) -> str:
    line = str(error).partition("\n")[0]
    if error.routine == "clBuildProgram":
        return BuildFailure(f"build failed: {line.partition(' - ')[2] or line}"[:300])
    if error.routine in ("clCompileProgram", "clLinkProgram"):
        return BuildFailure(line[:300])
    return line[:300]


def _build(context: Any, case: Case, files: str) -> Any:
    def spelled(text: str) -> str:
        encoded = as_text(text.encode(case.get("encoding", "utf-8")))
        return encoded.replace("{dir}", str(Path.cwd()))

    for name, text in case.get(files, {}).items():
        path = Path(spelled(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    given = case.get("options", "")
    options = spelled(given) if isinstance(given, str) else list(map(spelled, given))
    if "link_with" in case:
        units = [pyopencl.Program(context, case[key]) for key in ("source", "link_with")]
        compiled = [unit.compile(options) for unit in units]
        return pyopencl.link_program(context, compiled, case.get("link_options"))
    return pyopencl.Program(context, case["source"]).build(options)


def _run(context: Any, program: Any, case: Case) -> Any:
    queue = pyopencl.CommandQueue(context)
    size = tuple(case.get("global", [8]))
    out = np.zeros(int(np.prod(size)), np.float32)
    buffer = pyopencl.Buffer(context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=out)
    images = [_image(context, **described) for described in case.get("images", ())]
    samplers = [_sampler(context, described) for described in case.get("samplers", ())]
    pyopencl.Kernel(program, case.get("kernel", "k"))(
        queue, size, tuple(case.get("local", size)), buffer, *images, *samplers
    )
    pyopencl.enqueue_copy(queue, out, buffer)
    return out


def _sampler(context: Any, described: Mapping[str, str]) -> Any:
    """A sampler for coordinates that are not normalised."""
    addressing = getattr(pyopencl.addressing_mode, described["addressing"])
    filter_mode = getattr(pyopencl.filter_mode, described["filter"])
    return pyopencl.Sampler(context, False, addressing, filter_mode)


def _image(context: Any, kind: str, size: list[int], channel: str = "FLOAT") -> Any:
    """An RGBA image of 32 bits a channel, whose channels count up from 0."""
    described = {
        "type": getattr(pyopencl.mem_object_type, kind.removesuffix("_t").upper()),
        "order": pyopencl.channel_order.RGBA,
        "channels": getattr(pyopencl.channel_type, channel),
        "region": (*size, 1, 1)[:3],
        "access": pyopencl.mem_flags.READ_WRITE,
    }
    content = np.arange(4 * np.prod(size), dtype=np.float32 if channel == "FLOAT" else np.int32)
    return standalone.image(context, described, content.reshape(*size[::-1], 4), None)
