"""install() with a configuration."""

import pytest

import clcompat

SCRIPT = """
import multiprocessing, pathlib, pyopencl, clcompat as cl

def prelude(name):
    return {"prelude": [{"text": f"#define {name} 1"}]}

def defined(context=None):
    context = context or pyopencl.create_some_context(interactive=False)
    names = ("PROJECT", "FIRST", "SECOND", "OWN")
    source = "".join(f"#ifdef {n}\\nkernel void {n.lower()}() {{}}\\n#endif\\n" for n in names)
    kernels = pyopencl.Program(context, source + "kernel void k() {}").build().kernel_names
    return sorted(set(kernels.split(";")) - {"k"})

def in_worker():
    device = pyopencl.get_platforms()[0].get_devices()[0]
    return defined(), "cl_khr_fp16" in device.extensions

if __name__ == "__main__":
    ours = cl.create_some_context(interactive=False)
    cl.configure(ours, prelude("OWN"))
    for _ in range(2):
        cl.install({**prelude("FIRST"), "advertise": ["cl_khr_fp16"]})
    cl.install(pathlib.Path("second.toml"))
    cl.install()
    pathlib.Path("second.toml").unlink()
    assert in_worker() == (["first", "project", "second"], True)
    assert defined(ours) == ["first", "own", "project", "second"]
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(in_worker) == in_worker()
    cl.uninstall()
    assert (defined(), defined(ours)) == ([], ["own", "project"])
    cl.install()
    assert in_worker() == (["project"], False)
"""


@pytest.mark.drivers("oclgrind")
def test_each_call_adds_a_layer_for_every_context_and_worker_until_uninstall(driver, tmp_path):
    (tmp_path / "clcompat.toml").write_text('[[prelude]]\ntext = "#define PROJECT 1"')
    (tmp_path / "second.toml").write_text('[[prelude]]\ntext = "#define SECOND 1"')
    (tmp_path / "app.py").write_text(SCRIPT + "    print('done')")
    assert driver.output(["app.py"], cwd=tmp_path) == "done\n"


@pytest.mark.parametrize("config", [{"advertize": []}, {"advertise": ["cl_khr_fp65"]}, 7])
def test_a_mistake_is_an_error_and_installs_nothing(config):
    import pyopencl

    before = pyopencl.Context
    with pytest.raises(clcompat.ConfigError, match="<install>"):
        clcompat.install(config)
    assert pyopencl.Context is before
