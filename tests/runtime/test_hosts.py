"""What the host must know of a driver is data in the set."""

import pytest

from clcompat._devices.recorded import recorded_profiles
from clcompat._runtime import hosts


@pytest.mark.parametrize(
    ("fact", "drivers"),
    [
        ("has_cache", {"pocl3", "pocl7", "nvidia"}),
        ("counts_queues", {"pocl3", "pocl7", "rusticl", "mesa25", "mesa26", "oclgrind"}),
        ("kernels_lose_program", {"intel"}),
        ("compiles_serially", {"oclgrind"}),
        ("refuses_early_unmap", {"rusticl"}),
        ("wheel_runs_linker", {"pocl3"}),
    ],
)
def test_a_real_driver_gets_its_facts(queue, driver, fact, drivers):
    assert getattr(hosts.of(queue.device), fact) == (driver.name in drivers)


def test_a_recorded_driver_gets_its_facts():
    host = hosts.for_record(recorded_profiles()["amd-catalyst-14.9"].to_dict())
    assert "AMD_OCL_BUILD_OPTIONS" in host.option_variables


def test_nothing_is_assumed_of_an_unknown_driver():
    assert hosts.for_record({"platform_name": "Acme"}) == hosts.Host()


@pytest.mark.drivers("oclgrind")
def test_a_driver_without_a_limit_on_loops_loads_nothing_for_hidden_arguments(driver):
    script = """
import sys
import clcompat as cl
context = cl.create_some_context(False)
source = "kernel void k(global int *x) { while (*x > 0) --*x; }"
out = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=bytes(4))
cl.Program(context, source).build().k(cl.CommandQueue(context), (1,), None, out).wait()
print([name for name in sys.modules if name.endswith((".hidden_arguments", ".waits"))])
"""
    assert driver.output(["-c", script]) == "[]\n"
