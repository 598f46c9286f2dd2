"""The Makefile's environments, the requirements, and the commands that messages suggest."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tensorlab._cli import installation

CLONE = Path(__file__).parents[2]
PROJECT = tomllib.loads((CLONE / "pyproject.toml").read_text("utf-8"))["project"]


def test_the_remedies_repeat_the_requirements():
    extras = PROJECT["optional-dependencies"]
    assert sorted(installation.NOTEBOOKS_EXTRA.values()) == sorted(extras["notebooks"])
    assert installation.NUMBA in PROJECT["dependencies"]
    assert f"- {installation.NUMBA}\n" in (CLONE / "environment.yml").read_text("utf-8")


def test_nothing_suggests_installing_tensorlab_by_name():
    """That name on PyPI is someone else's."""
    patterns = ["README.md", "docs/*.md", "notebooks/*.ipynb", "tensorlab/**/*.py"]
    by_name = re.compile(
        r"""tensorlab\[|(?:pip|conda) install (?:-\S+ )*[\\"']*tensorlab(?![-/.])"""
    )
    paths = [path for pattern in patterns for path in CLONE.glob(pattern)]
    assert len(paths) > 100
    assert [path.name for path in paths if by_name.search(path.read_text("utf-8"))] == []


@pytest.mark.parametrize(
    ("system", "machine", "allowed"),
    [("darwin", "x86_64", False), ("darwin", "arm64", True), ("linux", "x86_64", True)],
)
def test_an_intel_mac_gets_a_numba_that_has_wheels_for_it(system, machine, allowed):
    where = {"sys_platform": system, "platform_machine": machine}
    bounds = [
        each.specifier
        for each in map(Requirement, PROJECT["dependencies"])
        if each.name == "numba" and (not each.marker or each.marker.evaluate(where))
    ]
    assert all("0.62.1" in bound for bound in bounds)
    assert all("0.63.0" in bound for bound in bounds) == allowed


# Runs the Makefile's own check in a real Python that gives another version. Installs nothing.
FAKE_PYTHON = """#!/bin/sh
case "$1 $2" in
"-m venv") rm -rf "$4"; mkdir -p "$4/bin"; cp "$0" "$4/bin/python"; touch "$4/pyvenv.cfg"
    printf '#!/bin/sh\\n' > "$4/bin/pip"; chmod +x "$4/bin/pip" ;;
"-m pip") echo "pip ran in {version}"
    printf '#!/bin/sh\\necho "tensorlab ran $*"\\n' > .venv/bin/tensorlab; chmod +x .venv/bin/tensorlab ;;
*) exec "{python}" -S -c "import sys; sys.version_info = {version}; $2" ;;
esac
"""


@pytest.fixture
def make(tmp_path, monkeypatch):
    monkeypatch.delenv("MAKEFLAGS", raising=False)  # Those of the make that runs the tests.
    if sys.platform == "win32":
        pytest.skip("The Makefile needs a POSIX shell.")
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(CLONE / name, tmp_path)
    for minor in (10, 12):
        python = tmp_path / f"python3.{minor}"
        python.write_text(FAKE_PYTHON.format(version=(3, minor), python=sys.executable))
        python.chmod(0o755)

    def make(minor, *words):
        command = ["make", "--silent", f"PYTHON=./python3.{minor}", *(words or ["lab"])]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        return done.stdout + done.stderr

    return make


def test_an_old_python_is_refused_before_anything_is_made(make, tmp_path):
    output = make(10)
    assert "needs Python 3.11 or later" in output and "PYTHON=python3.12" in output
    assert not (tmp_path / ".venv").exists()


def test_a_good_environment_is_reused_whatever_python3_is(make):
    assert "pip ran in (3, 12)" in make(12)
    assert make(10, "grade", "ARGS=class") == "tensorlab ran grade class\n"


@pytest.mark.parametrize(
    "damage", ["cp python3.10 .venv/bin/python", "rm .venv/bin/python", "rm .venv/bin/pip"]
)
def test_a_stale_or_half_made_environment_is_made_again(make, tmp_path, damage):
    make(12)
    subprocess.run(damage.split(), cwd=tmp_path, check=True)
    assert "ran" not in make(10).split()
    output = make(12)
    assert "pip ran in (3, 12)" in output and "tensorlab ran lab" in output
