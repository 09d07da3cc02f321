import subprocess
import sys

import pytest

from clcompat._cli import COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(here, command):
    ran = here(command, "--help")
    assert ran.status == 0
    assert ran.out.startswith(f"usage: clcompat {command}")


@pytest.mark.parametrize(
    ("words", "told"),
    [
        ([], "COMMAND"),
        (["check", "absent.cl"], "absent.cl: No such file"),
        (["check", "edges.py"], "clcompat run --sanitize edges.py"),
        (["check", "bits.cl", "--timeout", "0"], "positive number"),
        (["show", "bits.cl", "--target", "apple-m2"], "Did you mean 'apple-m1'?"),
        (["show", "bits.cl", "--target", "table.cl"], "table.cl: not valid JSON"),
        (["show", "bits.cl", "--portable", "-o", "bits.cl"], "is the input too"),
        (["devices", "--recorded", "--device", "abacus"], "no device matches 'abacus'"),
        (["doctor", "--jobs", "0"], "positive number"),
        (["run"], "name a script"),
        (["run", "absent.py"], "absent.py: no such file"),
        (["run", "--json", "edges.py"], "--sanitize"),
        (["why", " "], "the text is empty"),
    ],
)
def test_a_wrong_call_gives_status_2_and_the_cause(here, words, told):
    ran = here(*words)
    assert (ran.status, ran.out) == (2, "")
    assert told in ran.err


def test_a_fault_in_the_configuration_names_its_file(here, folder):
    (folder / "clcompat.toml").write_text('disable = ["nul"]')
    ran = here("check", "--lint-only", "bits.cl")
    assert ran.status == 2
    assert "clcompat.toml" in ran.err and "'null'" in ran.err


@pytest.mark.parametrize("words", [["cache"], ["run", "--help"]])
def test_a_command_loads_no_other_and_no_part_of_the_engine_that_it_does_not_need(words):
    ending = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    script = f"{ending}; from clcompat._cli import main; main({words})"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"clcompat._cli.doctor", "clcompat._pipeline", "clcompat._language.tree"} & {*loaded}
