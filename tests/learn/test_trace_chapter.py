"""What chapter 8 prints about itself is true, and can be false."""

import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pytest
from numba import cuda

from tensorlab import learn

CHAPTER = Path(__file__).parents[2] / "notebooks" / "08_gpu.ipynb"
CODE = [cell.source for cell in nbformat.read(CHAPTER, 4).cells if cell.cell_type == "code"]


def cell_with(words):
    (source,) = (source for source in CODE if words in source)
    return source


@pytest.mark.parametrize("before", ["", "import numba.cuda"])
def test_the_set_up_cell_claims_a_simulator_only_if_there_is_one(before):
    environment = {name: value for name, value in os.environ.items() if "CUDASIM" not in name}
    trace = "print(learn.trace_cuda(double, 2, 4, np.arange(8), np.zeros(8)).problems)"
    program = "\n".join([before, *CODE[:2], cell_with("def double("), trace])
    run = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, text=True, check=True
    )
    assert ("in the simulator" in run.stdout) == (not before)
    assert not before or "Restart" in run.stdout or "your GPU" in run.stdout
    assert run.stdout.endswith("[]\n")


def test_the_check_of_the_tiled_transpose_fails_for_an_empty_kernel(capsys):
    names = {"cuda": cuda, "np": np, "learn": learn}
    tiled = cell_with("def transpose_tiled")
    empty = re.sub(r"(?m)^    .*", "    pass", tiled)
    for source in (cell_with("def transpose("), cell_with("def transpose_hasty"), tiled, empty):
        exec(source, names)
    assert capsys.readouterr().out == "Equal to patch.T: True\nEqual to patch.T: False\n"
