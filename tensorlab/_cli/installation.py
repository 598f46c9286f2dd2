"""What the commands need to know about this installation."""

import re
import sys
from importlib.util import find_spec
from pathlib import Path

import tensorlab
from tensorlab._kernels.cpu.constants import fill_with

PACKAGE = Path(tensorlab.__file__).parent
# These repeat pyproject.toml, which is not installed. First each module of the `notebooks` extra.
NOTEBOOKS_EXTRA = {
    "jupyterlab": "jupyterlab>=4.5",
    "ipywidgets": "ipywidgets>=7.7",
    "matplotlib": "matplotlib>=3.9",
    "scipy": "scipy>=1.13",
    "tqdm": "tqdm>=4.66",
    "psutil": "psutil>=5.7",
    "jupyterlab_language_pack_zh_CN": "jupyterlab-language-pack-zh-CN==4.5.post3",
}
NUMBA = "numba>=0.61,<0.69"


class CommandError(Exception):
    """A command cannot go on. The message says why, and what to do."""


def quoted(program: str) -> str:
    """Only when it must be, since PowerShell takes a quoted word for a string."""
    return f'"{program}"' if re.search(r"[^\w/\\:.-]", program) else program


def pip_install(*requirements: str) -> str:
    """A command for this Python. It never names tensorlab: on PyPI that is someone else's package."""
    return f"{quoted(sys.executable)} -m pip install " + " ".join(f'"{r}"' for r in requirements)


def require_notebooks_extra() -> None:
    missing = [module for module in NOTEBOOKS_EXTRA if find_spec(module) is None]
    if missing:
        raise CommandError(
            f"this needs the `notebooks` extra, and {', '.join(missing)} cannot be found. "
            f"Install what is missing with\n  {pip_install(*map(NOTEBOOKS_EXTRA.__getitem__, missing))}"
        )


def chapters() -> list[Path]:
    """The originals: inside the package in a wheel, and beside it in a checkout."""
    for folder in (PACKAGE / "_chapters", PACKAGE.parent / "notebooks"):
        if found := sorted(folder.glob("[0-9][0-9]_*.ipynb")):
            return found
    raise CommandError(
        f"the chapters are missing from {PACKAGE}. In your clone, run {pip_install('.')}"
    )


def cache_folder() -> Path | None:
    """Where compiled kernels are kept, or None if they are not."""
    stats = getattr(fill_with, "stats", None)  # A plain function, under NUMBA_DISABLE_JIT.
    return Path(stats.cache_path) if stats and stats.cache_path else None
