"""A program that needs nothing costs one compile, even if it pastes tokens."""

import numpy as np
import pytest

from clcompat._engine.usage import Usage
from clcompat._language.source import SourceFile

from .builds import watch_the_driver


@pytest.mark.drivers("pocl7", "intel")
def test_a_kernel_with_pyopencls_complex_numbers_is_compiled_once(queue, tmp_path, monkeypatch):
    import clcompat.array

    monkeypatch.setenv("CLCOMPAT_CACHE_DIR", str(tmp_path))
    made = watch_the_driver(monkeypatch)
    numbers = clcompat.array.to_device(queue, np.array([1j], np.complex64))
    assert (numbers * numbers).get() == [-1]
    assert made == ["source"]


@pytest.mark.parametrize(
    ("text", "possible"),
    [
        ("#define F(a, b) a ## b\nF(image, d_t)", True),
        ("#define F(n) image##n##d_t\nF(3)", True),
        ("#define F(root) root##_t\nF(image3d)", True),
        ("#define F(...) __VA_ARGS__ \\\n ## _t\nF(image3d)", True),
        ("#define F(root) root##_t\n#define G(n) F(image##n)\nG(3d)", True),
        ("#define F image3##d_t\nF", True),
        ("#define F(root) root##_t\nF(image)", False),
        ("#define F(n) float##n\nF(4) image3d _t", False),
    ],
)
def test_a_name_counts_as_pasted_only_if_a_macro_could_make_it(text, possible):
    assert Usage([SourceFile("f", text)]).may_paste({"image3d_t"}) == possible
