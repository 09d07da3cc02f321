"""evidence/workarounds.md is generated from doctor's reports and the bundled set."""

import json

import pytest

from clcompat._catalogue.sets import BUNDLED
from clcompat._tools.doctor import reproducer
from evidence import tabulate

from ..drivers import SIX
from ..test_reproducers import WITH_AVX512

TEXT = tabulate.PAGE.read_text(encoding="utf-8")


def test_the_page_is_up_to_date():
    assert tabulate.page(TEXT) == TEXT, "Run: python -m evidence.tabulate"


def test_every_workaround_is_on_the_page():
    names = [file.parent.name for file in BUNDLED.glob("*/workaround.toml")]
    assert names and [name for name in names if f"| `{name}` |" not in TEXT] == []


def test_only_a_report_puts_a_workaround_among_the_measured(folder):
    report = json.loads((tabulate.REPORTS / "pocl3.json").read_bytes())
    report["devices"][0]["results"] = {
        "ctz": {"verdict": "does not help"},
        "mix": {"verdict": "not needed here"},
    }
    (folder / "one.json").write_text(json.dumps(report))
    measured, _, rest = tabulate.page(TEXT, folder).partition("No report shows")
    assert "| `ctz` | **no help** |" in measured
    assert measured.count("\n| `") == 1
    assert "`mix`" in rest


@pytest.mark.parametrize("name", SIX)
def test_a_report_has_each_fault_that_the_set_claims_for_its_driver(name):
    results = json.loads((tabulate.REPORTS / f"{name}.json").read_bytes())["devices"][0]["results"]
    files = BUNDLED.glob("*/reproducer.toml")
    claimed = {file.parent.name for file in files if name in reproducer.read(file)["fails_on"]}
    claimed -= {"rejected-language", "sub-group-rows"}  # only for a driver that is not recognised
    claimed -= WITH_AVX512.keys()  # only on some processors
    cured = {key for key, result in results.items() if result["verdict"] == "needed and works"}
    assert claimed and not claimed - cured, f"Run: python -m evidence.measure {name}"
