"""Files as Windows and editors save them give the same results as clean ones."""

import pyopencl
import pytest

import clcompat

from .builds import SOURCE, run

FILES = {
    "kernel.cl": '#include "gain.h"\n' + SOURCE.replace("VALUE", "GAIN + OFFSET + __LINE__"),
    "gain.h": "#ifndef GAIN_H\n#define GAIN_H\n#define GAIN \\\n    100 // a gain\n#endif\n",
    "offset.cl": "// an offset\n#define OFFSET \\\n    20\n",
    "clcompat.toml": '# a project\n[[prelude]]\nfile = "offset.cl"\n',
}
SAVED = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "tabs, no last newline": lambda text: text.replace("    ", "\t").rstrip(),
    "not ascii": lambda text: text.replace(" a ", " größe 大 ").replace(" an ", " é\u2028 "),
}


def build(queue, folder, form, edit=("", "")):
    folder = folder / "mes données"
    folder.mkdir(exist_ok=True)
    for name, text in FILES.items():
        (folder / name).write_bytes(SAVED[form](text.replace(*edit)).encode())
    clcompat.configure(queue.context, folder / "clcompat.toml")
    source = (folder / "kernel.cl").read_bytes()
    return clcompat.Program(queue.context, source).build(["-I", str(folder)])


@pytest.mark.parametrize("form", SAVED)
def test_the_result_is_the_same(queue, tmp_path, form):
    assert run(queue, build(queue, tmp_path, form)) == 126


@pytest.mark.parametrize("form", SAVED)
@pytest.mark.drivers("rusticl", "oclgrind")
def test_an_error_is_at_the_same_line(queue, tmp_path, form):
    with pytest.raises(pyopencl.RuntimeError, match=r"<source>:8:\d+: error: .*'typo'"):
        build(queue, tmp_path, form, ("shared[1]", "typo"))


def test_a_header_in_a_legacy_encoding_is_read(queue, tmp_path):
    (tmp_path / "gain.h").write_bytes("// größe\r\n#define VALUE 7\r\n".encode("cp1252"))
    program = clcompat.Program(queue.context, '#include "gain.h"' + SOURCE)
    assert run(queue, program.build(["-I", str(tmp_path)])) == 7
