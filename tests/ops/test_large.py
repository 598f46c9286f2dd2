"""Sizes that cross the edges of tiles, blocks and threads' shares."""

import numpy as np
import pytest

import tensorlab as tl
from tensorlab._kernels.cpu import threads
from tests.cases import Call, all_cases, assert_same

CASES = {case.name: case for case in all_cases("constants", "elementwise", "reductions", "shapes")}


def noise(*shape):
    return np.random.default_rng(shape).uniform(0.5, 1.5, shape).astype(np.float32)


LONG, SQUARE, BOX = (400_003,), (643, 631), (67, 71, 89)
TALL, WIDE = (140_001, 3), (3, 140_001)
CALLS = [
    *[(op, [LONG], {}) for op in ("negative", "exp", "sigmoid", "cumsum", "argmin")],
    *[(op, [LONG], {}) for op in ("reduce_sum", "reduce_min")],
    *[
        ("subtract", shapes, {})
        for shapes in [
            (LONG, LONG),
            (LONG, ()),
            ((643, 1), (631,)),
            (TALL, (3,)),
            ((1, 3), TALL),
            (TALL, (140_001, 1)),
            ((67, 1, 89), (71, 1)),
        ]
    ],
    *[
        (op, [shape], {"axis": axis})
        for op in ("reduce_sum", "reduce_mean", "reduce_max", "cumsum", "argmax")
        for shape, axis in [
            (TALL, 0),
            (TALL, 1),
            (WIDE, 0),
            (WIDE, 1),
            (BOX, 1),
            ((199, 4099), 0),
            (SQUARE, 1),
        ]
    ],
    ("reduce_sum", [BOX], {"axis": [0, 2]}),
    *[("transpose", [shape], {}) for shape in (SQUARE, TALL, WIDE, BOX)],
    *[("transpose", [BOX], {"perm": perm}) for perm in ([0, 2, 1], [1, 0, 2], [1, 2, 0])],
    *[("transpose", [(5, 30_011, few)], {"perm": [0, 2, 1]}) for few in (2, 4)],
    ("reverse", [BOX], {"axis": [0, 2]}),
    ("pad", [SQUARE], {"paddings": [[3, 70], [65, 1]]}),
    ("pad", [SQUARE], {"paddings": [[3, 70], [65, 1]], "mode": "REFLECT"}),
    ("broadcast_to", [(71, 1)], {"shape": list(BOX)}),
    ("Tensor.__getitem__", [(1300, 1900)], {"key": np.s_[5::2, ::-3]}),
    ("cast", [LONG], {"dtype": np.dtype("int32")}),
    ("cast", [LONG], {"dtype": np.dtype("float64")}),
]


def check(monkeypatch, case, call):
    results = []
    for count in (1, 3):
        monkeypatch.setattr(threads, "THREADS", count)
        results.append(case.run(tl, call))
    assert_same(*results, tolerance=0)
    assert_same(results[0], case.expected(call), min(case.tolerance, 1))


@pytest.mark.parametrize(("name", "shapes", "settings"), CALLS, ids=str)
def test_a_large_result_is_right_on_any_number_of_threads(monkeypatch, name, shapes, settings):
    check(monkeypatch, CASES[name], Call(*(noise(*shape) for shape in shapes), **settings))


@pytest.mark.parametrize("name", ["concat", "stack", "padded_concat"])
@pytest.mark.parametrize("axis", [0, 1])
def test_large_joins(monkeypatch, name, axis):
    other = noise(70, 700) if name == "padded_concat" else -noise(*SQUARE)
    check(monkeypatch, CASES[name], Call([noise(*SQUARE), other], axis=axis))


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("tile", Call(noise(67, 3), [71, 29])),
        ("fill", Call(list(LONG), noise())),
        ("range", Call(*LONG)),
        ("one_hot", Call(np.arange(643) % 631, 631)),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_large_results_of_small_inputs(monkeypatch, name, call):
    check(monkeypatch, CASES[name], call)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((9, 49, 7), (9, 7, 33)),
        ((8, 24, 1), (8, 1, 32)),
        ((3, 1, 17, 40), (5, 40, 67)),
        ((70, 130), (13, 130, 129)),
    ],
)
def test_a_batch_of_products_in_tiles_with_rows_and_columns_to_spare(left, right, dtype):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-9, 9, shape).astype(dtype) for shape in (left, right))
    assert_same(tl.matmul(a, b), a @ b, 0)
    assert_same(tl.matmul(a.mT, b.mT, transpose_a=True, transpose_b=True), a @ b, 0)
