"""Nothing falls back to the host unannounced."""

import gc
import importlib
import importlib.util
import pkgutil
from pathlib import Path

import tensorlab
from tensorlab._core.op import Op


def launchers():
    """The file and name of each op's CPU launcher."""
    for module in pkgutil.walk_packages(tensorlab.__path__, "tensorlab."):
        if not module.name.startswith(("tensorlab._learn", "tensorlab._cli")):
            importlib.import_module(module.name)
    found = {each.cpu for each in gc.get_objects() if type(each) is Op}
    ours = (each for each in found if each.__module__.startswith("tensorlab."))
    return {(each.__module__.rpartition(".")[2], each.__name__) for each in ours}


def has_kernel(family, name):
    module = f"tensorlab._kernels.cuda.{family}"
    return bool(importlib.util.find_spec(module)) and hasattr(importlib.import_module(module), name)


def test_every_op_runs_on_the_gpu_or_is_listed_but_not_both():
    assert {each for each in launchers() if has_kernel(*each) == (each[1] in ON_HOST)} == set()


def test_all_that_is_listed_exists():
    assert {*ON_HOST, *PARTLY_ON_HOST} <= {name for _, name in launchers()}


def test_the_manual_has_the_same_list():
    rows = "".join(f"| {reason.work} | {reason.why} |\n" for reason in REASONS)
    page = (Path(__file__).parents[2] / "docs" / "gpu.md").read_text(encoding="utf-8")
    assert f"| --- | --- |\n{rows}\n" in page
