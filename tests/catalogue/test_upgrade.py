"""With real wheels, pip and a compiler: a pin outlasts an upgrade of clcompat."""

import json
import re
import shutil
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from .environment import Environment
from .installing import workaround, write

ROOT = Path(__file__).parents[2]
PROJECT = {
    "clcompat.toml": 'prelude = [{ file = "gain.h", options = ["-DTILE=8"] }]',
    "gain.h": "#define GAIN 3\n",
}
SCRIPT = """
import json, numpy, clcompat as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, '''
#ifndef BONUS
#define BONUS 0
#endif
kernel void k(global int *out) { *out = GAIN * TILE + ctz(4) + BONUS; }
''').build("-cl-std=CL1.2 -cl-no-subgroup-ifp")
out = numpy.zeros(1, numpy.int32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=out)
program.k(queue, (1,), None, buffer)
cl.enqueue_copy(queue, out, buffer)
drivers_own = program._get_prg()
print(json.dumps({
    "release": cl.__version__,
    "source": drivers_own.get_info(cl.program_info.SOURCE),
    "options": drivers_own.get_build_info(queue.device, cl.program_build_info.OPTIONS),
    "result": int(out[0]),
}))
"""


def edit(path, pattern, text):
    edited, count = re.subn(pattern, text, path.read_text(), count=1, flags=re.MULTILINE)
    assert count
    path.write_text(edited)


def release(source, version, wheels):
    edit(source / "clcompat/__init__.py", "^__version__ = .*", f'__version__ = "{version}"')
    list(WheelBuilder(str(source)).build(directory=str(wheels), versions=["standard"]))


@pytest.fixture
def wheels(tmp_path):
    """Two releases. The second rewords a workaround, adds one and drops one."""
    source = tmp_path / "source"
    shutil.copytree(ROOT / "clcompat", source / "clcompat")
    for path in filter(Path.is_file, ROOT.iterdir()):
        shutil.copy(path, source)
    release(source, "900.1", tmp_path / "wheels")
    base = source / "clcompat/sets/base"
    edit(base / "set.toml", "^version = .*", 'version = "2099.1"')
    write(base, {"ctz/prelude.cl": "#undef ctz\n#define ctz(x) 100\n"})
    write(base, {"bonus/workaround.toml": workaround("bonus", option="-DBONUS=1000")})
    shutil.rmtree(base / "mix")
    release(source, "900.2", tmp_path / "wheels")
    return tmp_path / "wheels"


@pytest.mark.drivers("pocl3")
def test_a_pin_keeps_what_reaches_the_compiler_across_an_upgrade(driver, wheels, tmp_path):
    project = write(tmp_path / "the projéct", PROJECT)
    app = write(tmp_path / "app", {"main.py": SCRIPT})
    install = "pip install --no-compile --find-links ../wheels"

    maker = Environment(tmp_path / "maker", driver)
    maker.output(f"{install} clcompat==900.1", project)
    maker.output("clcompat freeze pin --name acme-cl --version 1.0", project)
    maker.output("pip wheel --wheel-dir ../wheels ./pin", project)
    shutil.rmtree(project)

    new = Environment(tmp_path / "new", driver)
    write(app, {"requirements.txt": "clcompat==900.1\nacme-cl==1.0\n"})
    new.output(f"{install} -r requirements.txt", app)
    before = json.loads(new.output("python main.py", app))
    assert (before["release"], before["result"]) == ("900.1", 26)
    assert "clcompat_ctz" in before["source"]
    assert "-DTILE=8" in before["options"]

    new.output(f"{install} --upgrade clcompat", app)
    # With an empty cache, so that the new release works the build out for itself.
    after = json.loads(new.output("CLCOMPAT_CACHE_DIR=$PWD/cache python main.py", app))
    assert after == {**before, "release": "900.2"}
    differences = json.loads(new.output("clcompat sets --json", app))["differences"]
    assert differences == {
        "added": ["bonus"],
        "dropped": ["mix"],
        "changed": {"ctz": ["prelude.cl"]},
        "shared": [],
    }

    new.output("pip uninstall --yes acme-cl", app)
    unpinned = json.loads(new.output("python main.py", write(app, PROJECT)))
    assert unpinned["result"] == 1124
    assert "clcompat_ctz" not in unpinned["source"]
    assert "-DBONUS=1000" in unpinned["options"]
