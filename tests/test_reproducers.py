"""Every workaround's reproducer shows the fault with it off, and the right values with it on."""

import contextlib
import uuid
from pathlib import Path

import pytest

import clcompat
from clcompat._config.settings import project_settings
from clcompat._system.workers import DriverFault
from clcompat._tools.doctor import reproducer

from .effort import FULL
from .portability import compiled, judging
from .worker import Worker

BASE = Path(clcompat.__file__).parent / "sets" / "base"
IDS = sorted(path.parent.name for path in BASE.glob("*/workaround.toml"))
# The faults that were seen only on processors with AVX-512, or only on those without.
WITH_AVX512 = {
    "merged-bits": True,
    "wide-doubles": True,
    "three-vector-call": False,
    "wide-shuffle": False,
    "odd-struct-call": False,
}


def case_of(name):
    return reproducer.read(BASE / name / "reproducer.toml")


def switched_on(name):
    return {"enable": [name]} if project_settings().catalogue.known[name].opt_in else {}


@pytest.mark.parametrize("name", IDS)
def test_is_right_with_the_workaround_on(queue, name):
    if not reproducer.applies(queue.device, case_of(name)):
        pytest.skip("the reproducer does not apply to this device")
    assert judging.judge(queue.device, case_of(name), switched_on(name)) == ""


def fault_with_it_off(queue, name):
    case = dict(case_of(name))
    case["source"] += f"\n// {uuid.uuid4()}\n"  # NVIDIA logs nothing for a source in its cache
    return reproducer.judge(queue.device, case, {"disable": [name, *case.get("hidden_by", [])]})


@pytest.fixture(scope="module")
def expendable():
    """Workers for programs that may crash the driver."""
    workers = {}
    yield workers
    for worker in workers.values():
        worker.stop()


@pytest.mark.parametrize(
    ("name", "driver"),
    [(name, driver) for name in IDS for driver in case_of(name)["fails_on"]],
    indirect=["driver"],
)
def test_shows_the_fault_with_the_workaround_off(driver, name, expendable):
    has_avx512 = "avx512f" in Path("/proc/cpuinfo").read_text()
    if WITH_AVX512.get(name, has_avx512) != has_avx512:
        pytest.skip(f"the fault needs a processor with{'out' * has_avx512} AVX-512")
    if driver.name not in expendable:
        expendable[driver.name] = Worker(driver)
        assert expendable[driver.name].call(fault_with_it_off, {"name": "mix"}) == ("passed", "")
    outcome, fault = expendable[driver.name].call(fault_with_it_off, {"name": name})
    if not fault.startswith("build failed") or "-Werror" in str(case_of(name)):
        expendable.pop(driver.name).stop()  # what happened may have spoiled the process
    assert outcome in ("passed", "crashed"), fault
    assert fault


@pytest.mark.parametrize("name", [name for name in IDS if "simulate" in case_of(name)])
def test_a_simulated_fault_shows_with_it_off_and_is_gone_with_it_on(queue, name):
    case = case_of(name)
    if not all(reproducer.applies(queue.device, part) for part in (case, case["simulate"])):
        pytest.skip("the reproducer does not apply to this device")
    assert reproducer.judge(queue.device, case, {"disable": [name]}, simulated=True)
    assert reproducer.judge(queue.device, case, switched_on(name), simulated=True) == ""


@pytest.mark.parametrize(
    ("name", "compiler"),
    [
        (name, it)
        for name in IDS
        for it in case_of(name).get("fails_for", [])[: None if FULL else 1]
    ],
    indirect=["compiler"],
)
def test_a_compilers_fault_shows_with_it_off_and_is_gone_with_it_on(compiler, name):
    case = case_of(name)
    assert compiler.call(compiled.judge, case, switched_on(name)) == ""
    off = {"disable": [name, *case.get("hidden_by", [])]}
    with contextlib.suppress(DriverFault):  # a crash is a fault too
        assert compiler.call(compiled.judge, case, off)


@pytest.mark.parametrize("name", IDS)
def test_claims_only_the_evidence_that_its_reproducer_bears_out(name):
    kinds = {item.kind for item in project_settings().catalogue.known[name].evidence}
    assert ("reproduced" in kinds) == bool(case_of(name)["fails_on"])
    assert ("simulated" in kinds) == ("simulate" in case_of(name))
    assert ("compiled" in kinds) == ("fails_for" in case_of(name))
    assert kinds
