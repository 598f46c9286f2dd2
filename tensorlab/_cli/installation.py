"""What the commands need to know about this installation."""

import sys
from importlib.util import find_spec
from pathlib import Path

import tensorlab
from tensorlab._kernels.cpu.constants import fill_with

PACKAGE = Path(tensorlab.__file__).parent
# What the `notebooks` extra installs: each module, and the distribution that holds it.
NOTEBOOKS_EXTRA = {
    "jupyterlab": "jupyterlab",
    "ipywidgets": "ipywidgets",
    "matplotlib": "matplotlib",
    "scipy": "scipy",
    "jupyterlab_language_pack_zh_CN": "jupyterlab-language-pack-zh-CN",
}
INSTALL_EXTRA = f'"{sys.executable}" -m pip install "tensorlab[notebooks]"'


class CommandError(Exception):
    """A command cannot go on. The message says why, and what to do."""


def require_notebooks_extra() -> None:
    missing = [name for module, name in NOTEBOOKS_EXTRA.items() if find_spec(module) is None]
    if missing:
        raise CommandError(
            f"this needs the `notebooks` extra, and {', '.join(missing)} cannot be found. "
            f"Install it with\n  {INSTALL_EXTRA}"
        )


def chapters() -> list[Path]:
    """The originals: inside the package in a wheel, and beside it in a checkout."""
    for folder in (PACKAGE / "_chapters", PACKAGE.parent / "notebooks"):
        if found := sorted(folder.glob("[0-9][0-9]_*.ipynb")):
            return found
    raise CommandError(f"the chapters are missing from {PACKAGE}. Install tensorlab again.")


def cache_folder() -> Path | None:
    """Where compiled kernels are kept, or None if they are not."""
    stats = getattr(fill_with, "stats", None)  # A plain function, under NUMBA_DISABLE_JIT.
    return Path(stats.cache_path) if stats and stats.cache_path else None
