"""Nothing falls back to the host unannounced."""

import re
from pathlib import Path

import numpy as np
import pytest

import tensorlab  # noqa: F401  It declares the ops.
from tensorlab._core import gpu
from tensorlab._core.op import OPS
from tensorlab._kernels.shared.elimination import LARGEST_ELIMINATED

# What the manual's row for each op on the host must say of it.
WORK = {
    "`constant`": ["constant"],
    "`random.shuffle`": ["shuffle"],
    "merging repeats": ["run_starts", "sum_runs", "max_runs"],
    "Compressing a sparse matrix's rows": ["row_pointers", "narrow_columns"],
    "a sparse result's shape": ["sparse_shape"],
    "a ragged tensor's rows": ["check_splits", "check_lengths", "check_rows"],
    "a generator's next state": ["state_of_seed", "skip_distance"],
    "the ids of segments and classes": ["check_sorted", "check_classes"],
    "`check_numerics`": ["check_numerics"],
    "`cholesky`": ["cholesky", "qr", "svd", "eigh", "eig", "pinv"],
    "`nn.nce_loss`": ["log_uniform_candidates"],
    "`unique`": ["unique"],
    "`edit_distance`": ["edit_distance"],
    "a sparse tensor's divisor": ["check_divisor"],
    "the same entries": ["check_same"],
}
# These go to the host for some inputs only, so no record says so.
SOMETIMES = [f"beyond {LARGEST_ELIMINATED} x {LARGEST_ELIMINATED}", "`adjoint_a`", "on strings"]
OURS = [op for op in OPS.values() if not op.rule.__module__.startswith("tests.")]


def rows_of_the_manual():
    page = (Path(__file__).parents[2] / "docs" / "gpu.md").read_text(encoding="utf-8")
    section = page.split("## What runs on the host")[1].split("\n## ")[0]
    return re.findall(r"^\| (.+) \| (.+) \|$", section, re.MULTILINE)[2:]


@pytest.mark.parametrize("op", OURS, ids=lambda op: op.id)
def test_an_op_has_a_plain_kernel_or_says_why_not(op):
    kernel = gpu.registry().kernel(op, np.dtype(np.float32))
    assert (kernel is None) == bool(op.no_kernel or op.on_host)


def test_the_manual_lists_each_op_on_the_host_with_its_reason():
    listed = {
        id: why
        for work, why in rows_of_the_manual()
        for words, ids in WORK.items()
        if words in work
        for id in ids
    }
    assert listed == {op.id: op.on_host for op in OURS if op.on_host}


def test_the_manual_lists_nothing_else_but_what_depends_on_the_inputs():
    others = [work for work, _ in rows_of_the_manual() if not any(each in work for each in WORK)]
    assert all(words in work for words, work in zip(SOMETIMES, others, strict=True))
