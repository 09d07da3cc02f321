"""The table has all that we touch in pyopencl, and a lack disables one feature by name."""

import ast
import json
from importlib import import_module
from pathlib import Path

import pytest

import clcompat
from clcompat._pyopencl import checks, patching, table
from clcompat._pyopencl.table import TABLE, Row

PACKAGE = Path(clcompat.__file__).parent
LACKING = Path(__file__).with_name("lacking.py")
NEEDED = [row for row in TABLE if not row.may_be_absent]
FEATURES = list(dict.fromkeys(row.feature for row in NEEDED))


@pytest.mark.parametrize("feature", FEATURES)
def test_this_pyopencl_has_what_a_feature_needs(feature):
    for row in NEEDED:
        import_module(row.path.partition(":")[0])
    assert checks.obstacle(feature) == ""


@pytest.mark.drivers("rusticl")  # it has no doubles
@pytest.mark.parametrize("feature", FEATURES)
def test_a_feature_names_each_thing_that_pyopencl_lacks(driver, feature):
    outcomes = json.loads(driver.output([LACKING, feature]))
    assert list(outcomes) == [row.path for row in NEEDED if row.feature == feature]
    for path, outcome in outcomes.items():
        # A class takes its members with it, and a name may serve two features.
        users = [row.feature for row in TABLE if row.path == path]
        assert outcome.startswith(tuple(f"clcompat cannot {user}: " for user in users)), outcome
        assert f" {path.replace(':', '.')}. " in outcome
        assert "Upgrade clcompat, or install a pyopencl from 2024.2" in outcome


@pytest.mark.drivers("oclgrind")
def test_a_name_that_some_builds_lack_is_no_obstacle(driver):
    script = f"""
import pyopencl
for path in {[row.path for row in TABLE if row.may_be_absent and "._cl:" in row.path]}:
    *outer, name = path.partition(":")[2].split(".")
    owner = getattr(pyopencl._cl, outer[0]) if outer else pyopencl._cl
    if name in vars(owner):
        delattr(owner, name)
import clcompat as cl
with cl.using({{"advertise": ["cl_khr_fp16"]}}):
    print(cl.Program(cl.create_some_context(False), "kernel void k() {{}}").build().num_kernels)
"""
    assert driver.output(["-c", script]) == "1\n"


@pytest.mark.parametrize(
    ("row", "lack"),
    [
        (Row("", "pyopencl:Program.build", takes=("absent",)), "the parameter absent of"),
        (Row("", "pyopencl:Program.build", uses=("_absent",)), "_absent in pyopencl.Program.build"),
        (Row("", "pyopencl:Program.build", property), "a property named pyopencl.Program.build"),
    ],
)
def test_a_name_that_has_changed_its_form_is_lacking(row, lack):
    assert lack in checks._lack_of_row(row)


@pytest.mark.drivers("oclgrind")
@pytest.mark.parametrize("method", ["__init__", "build", "compile"])
def test_a_profilers_wrapper_is_no_lack(driver, method):
    script = f"""
import pyopencl
plain = pyopencl.Program.{method}
pyopencl.Program.{method} = lambda *args, **kwargs: plain(*args, **kwargs)
import clcompat as cl
source = "kernel void k(global int *x) {{ *x = ctz(*x); }}"
print(*cl.explain(cl.Program(cl.create_some_context(False), source).build()).applied)
"""
    assert "ctz" in driver.output(["-c", script]).split()


def test_nothing_outside_the_table_can_be_patched():
    with pytest.raises(KeyError, match="is not in the table"):
        patching.replace("pyopencl:enqueue_marker", None)


def private_names_of_pyopencl(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Attribute) and node.attr[0] == "_" and node.attr[1] != "_":
            if ast.unparse(node.value).partition(".")[0] in ("pyopencl", "native"):
                yield node.attr


def test_only_the_layer_has_private_names_of_pyopencl_and_the_table_lists_them():
    listed = {name for row in TABLE for name in row.path.replace(":", ".").split(".")}
    for file in PACKAGE.rglob("*.py"):
        # `compare --save` copies the second, which must then run without clcompat.
        may_touch = file.parent.name == "_pyopencl" or file.match("replay/standalone.py")
        allowed = listed if may_touch else set()
        assert set(private_names_of_pyopencl(file)) <= allowed, file


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_table_has_each_class_that_builds_its_kernels_on_first_use():
    listed = {row.path for row in TABLE if row.feature == table.SCOPES}
    found = set()
    for name in ("elementwise", "reduction", "scan", "algorithm", "clrandom", "bitonic_sort"):
        module = import_module(f"pyopencl.{name}")
        for owner in vars(module).values():
            if isinstance(owner, type) and owner.__module__ == module.__name__:
                if any(hasattr(member, "clear_cache") for member in vars(owner).values()):
                    found.add(f"{module.__name__}:{owner.__name__}")
    assert found and found <= listed
