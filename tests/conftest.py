"""A test that takes `driver` runs once for each real driver. One that takes `queue` runs in a
process which sees only that driver; it may also take parameters, `tmp_path` and `monkeypatch`."""

import inspect
import os
import shutil
import signal
import tempfile
import zlib
from collections import defaultdict

import pytest
from hypothesis import settings

from . import compilers
from .drivers import BACK_ENDS, DRIVERS, SIX, UNMEASURED
from .worker import Worker

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_workers = {}


def pytest_addoption(parser):
    parser.addoption("--driver", action="append", choices=list(DRIVERS), help="default: the six")
    parser.addoption("--require-drivers", action="store_true", help="run each test on all six")
    parser.addoption("--full", action="store_true", help="run exhaustive tests whole: hours")


def _chosen(config):
    return config.getoption("driver") or SIX


def _missing(config):
    return {name: why for name in _chosen(config) if (why := DRIVERS[name].obstacle)}


def pytest_configure(config):
    if config.getoption("require_drivers") and _missing(config):
        raise pytest.UsageError(f"missing drivers: {_missing(config)}")
    if config.getoption("require_drivers") and not shutil.which("clang-15"):
        raise pytest.UsageError("clang-15 is missing: run .ci/install-drivers")
    for name in compilers.TARGETS if config.getoption("require_drivers") else ():
        if why := compilers.obstacle(name):
            raise pytest.UsageError(f"missing compiler: {why}")
    compilers.stop()  # its processes must get the environment that follows
    for name in [name for name in os.environ if name.startswith(("CLCOMPAT_", "PYOPENCL_"))]:
        if not name.startswith("CLCOMPAT_TEST_"):
            del os.environ[name]
    if config.getoption("full"):
        os.environ["CLCOMPAT_TEST_FULL"] = "1"
    # A shell's background job ignores Ctrl-C, and so would the processes that we send it to.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    caches = tempfile.mkdtemp(prefix="clcompat-tests-")
    config.add_cleanup(lambda: shutil.rmtree(caches, ignore_errors=True))
    os.environ["CLCOMPAT_CACHE_DIR"] = os.path.join(caches, "clcompat")
    os.environ["POCL_CACHE_DIR"] = os.path.join(caches, "pocl")


def pytest_unconfigure():
    compilers.stop()
    for worker in _workers.values():
        worker.stop()


def _samples_drivers(config):
    return not any(map(config.getoption, ("require_drivers", "driver", "full")))


def _driver_of(item):
    return item.callspec.params.get("driver") if hasattr(item, "callspec") else None


def _beyond_the_sample(config, items):
    """All but one variant of each test: it runs on one installed driver, the same every time."""
    missing, variants = _missing(config), defaultdict(list)
    for item in items:
        name = _driver_of(item)
        if name in SIX and name not in missing:
            variants[item.nodeid.replace(name, "")].append(item)
    dropped = set()
    for key, alike in variants.items():
        dropped.update(set(alike) - {alike[zlib.crc32(key.encode()) % len(alike)]})
    return dropped


def pytest_collection_modifyitems(config, items):
    unchosen = {*BACK_ENDS, *UNMEASURED}.difference(_chosen(config))
    dropped = {item for item in items if _driver_of(item) in unchosen}
    if _samples_drivers(config):
        dropped |= _beyond_the_sample(config, items)
    config.hook.pytest_deselected(items=list(dropped))
    items[:] = [item for item in items if item not in dropped]


def pytest_terminal_summary(terminalreporter, config):
    if _samples_drivers(config):
        terminalreporter.write_line("Each test ran on one driver. --require-drivers runs all six.")
    if not config.getoption("driver"):
        others = ", ".join(name for name in DRIVERS if name not in SIX)
        terminalreporter.write_line(f"NOT TESTED on {others}: choose each with --driver NAME")
    for name, why in _missing(config).items():
        terminalreporter.write_line(f"NOT TESTED on {name}: {why}", yellow=True)


def pytest_generate_tests(metafunc):
    given = [mark.args[0] for mark in metafunc.definition.iter_markers("parametrize")]
    if "driver" in metafunc.fixturenames and not any("driver" in names for names in given):
        marker = metafunc.definition.get_closest_marker("drivers")
        running = [name for name in _chosen(metafunc.config) if name not in BACK_ENDS]
        metafunc.parametrize("driver", marker.args if marker else running, indirect=True)
    if "compiler" in metafunc.fixturenames and not any("compiler" in names for names in given):
        marker = metafunc.definition.get_closest_marker("compilers")
        metafunc.parametrize(
            "compiler", marker.args if marker else compilers.TARGETS, indirect=True
        )


@pytest.fixture
def compiler(request):
    if why := compilers.obstacle(request.param):
        pytest.skip(f"NOT TESTED on {request.param}: {why}")
    return compilers.Compiler(request.param)


@pytest.fixture
def driver(request):
    if request.param not in _chosen(request.config):
        pytest.skip(f"{request.param} was not chosen with --driver")
    if why := DRIVERS[request.param].obstacle:
        pytest.skip(f"{request.param}: {why}")
    return DRIVERS[request.param]


@pytest.fixture
def queue(driver):
    """A queue in a new context of clcompat's. The worker makes it."""


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if "queue" not in pyfuncitem.funcargs:
        return None
    driver = pyfuncitem.funcargs["driver"]
    names = set(inspect.signature(pyfuncitem.obj).parameters) - {"queue", "monkeypatch"}
    if driver.name not in _workers:
        _workers[driver.name] = Worker(driver)
    arguments = {name: pyfuncitem.funcargs[name] for name in names}
    outcome, text = _workers[driver.name].call(pyfuncitem.obj, arguments)
    if _workers[driver.name].is_spoiled:
        _workers.pop(driver.name).stop()
    if outcome == "skipped":
        pytest.skip(text)
    if outcome != "passed":
        pytest.fail(text, pytrace=False)
    return True
