import os
import subprocess
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from numba import njit
from numba.core import event

import tensorlab as tl
import tensorlab.compat.v1 as tf
from tensorlab import learn
from tensorlab._core.op import OPS
from tests.cases import all_cases, assert_same
from tests.cases._samples import samples
from tests.learn.pasted import WITH_KERNELS, handle, pasted, run_cell

# A right kernel must never be told that it left a cell unwritten.
pytestmark = pytest.mark.filterwarnings("error:Your kernel")
FIRST_OPS = ["fill", "range", "linspace", "transpose", "concat", "pad", "gather", "add", "exp"]
FIRST_OPS += ["reduce_sum", "matmul", "to_dense", "sparse_dense_matmul"]
REPLACEABLE = [id for id in WITH_KERNELS if not OPS[id].trusted]


@contextmanager
def counting(op, compiled=False):
    """Put an op's pasted kernel back. Gives the list of its calls."""
    kernel, calls = pasted(op, compiled), []

    def counted(*arguments):
        calls.append(arguments)
        with np.errstate(all="ignore"):
            kernel(*arguments)

    with learn.use_kernel(op, counted):
        yield calls


def assert_the_pasted_kernel_is_right(id, compiled):
    every = [sample for case in all_cases() for sample in samples(case)]
    if id == "conjugate":
        every = [each for case in all_cases("matrices") for each in samples(case, ("complex64",))]
    if id == "uniform":  # The kernel that is pasted is float32's, and these draw float64.
        every = [each for each in every if not each.case.op.endswith("categorical")]
    users = [(sample.result, sample.case) for sample in every if id in sample.ops]
    own = [(run, case) for run, case in users if case.op.endswith(id)]
    inside = [(each.gradients, each.case) for each in every if id in each.ops_with_gradients]
    runs = own + users[:: len(users) // 12 + 1] + inside[:: len(inside) // 12 + 1]
    expected = [run() for run, _ in runs]
    with counting(handle(id), compiled) as calls:
        for (run, case), wanted in zip(runs, expected, strict=True):
            assert_same(run(), wanted, case.tolerance)
    assert calls


@pytest.mark.parametrize("id", REPLACEABLE)
def test_a_pasted_kernel_gives_the_librarys_answer_as_plain_python(id):
    assert_the_pasted_kernel_is_right(id, compiled=False)


@pytest.mark.parametrize("id", FIRST_OPS)
def test_a_pasted_kernel_gives_the_librarys_answer_compiled(id):
    assert_the_pasted_kernel_is_right(id, compiled=True)


def copy(x, shape, strides, out):
    """A wrong transpose, whose result shows that it ran."""
    out[:] = x


X = np.arange(6, dtype=np.float32).reshape(2, 3)
RIGHT, COPIED = X.T.tolist(), X.reshape(3, 2).tolist()


def transposed():
    return tl.transpose(X).numpy().tolist()


@pytest.mark.parametrize("kernel", [copy, njit(copy)])
def test_it_runs_at_every_size_until_the_block_ends(kernel):
    large = np.arange(300_000, dtype=np.float32).reshape(500, 600)
    assert transposed() == RIGHT
    with learn.use_kernel(tl.transpose, kernel):
        assert transposed() == COPIED
        assert np.array_equal(tl.transpose(large), large.reshape(600, 500))
    assert transposed() == RIGHT and np.array_equal(tl.transpose(large), large.T)


def test_blocks_nest_are_left_on_an_error_and_can_be_entered_again():
    block = learn.use_kernel(tl.transpose, copy)
    for _ in range(2):
        with pytest.raises(KeyError), block:
            with counting(tl.transpose):
                assert transposed() == RIGHT
            with counting(tl.add):
                assert transposed() == COPIED
            raise KeyError
        assert transposed() == RIGHT


def test_other_threads_keep_the_librarys_kernel():
    with learn.use_kernel(tl.transpose, copy), ThreadPoolExecutor(1) as pool:
        assert transposed() == COPIED
        assert pool.submit(transposed).result() == RIGHT
        assert transposed() == COPIED


def test_it_runs_inside_a_composed_op():
    with counting(tl.gather) as calls:
        assert tl.boolean_mask([4, 5, 6], [True, False, True]).numpy().tolist() == [4, 6]
    assert [indices.tolist() for _, indices, _ in calls] == [[[0, 2]]]


def test_it_runs_inside_a_gradient():
    x = tl.Variable(X.T)
    with tl.GradientTape() as tape:
        y = tl.reduce_sum(tl.transpose(x) * X)
    with learn.use_kernel(tl.transpose, copy):
        assert tape.gradient(y, x).numpy().tolist() == COPIED


def test_it_runs_inside_a_session_and_the_graph_does_not_keep_it():
    with tl.Graph().as_default(), tf.Session() as session:
        x = tf.placeholder(tl.float32, [None, 3])
        with learn.use_kernel(tl.transpose, copy):
            nodes = [tl.transpose(x), tl.transpose(X)]
            assert [each.tolist() for each in session.run(nodes, {x: X})] == [COPIED] * 2
        assert [each.tolist() for each in session.run(nodes, {x: X})] == [RIGHT] * 2


def test_it_runs_for_a_tensor_on_the_gpu():
    script = """if True:
    import tensorlab as tl
    from tensorlab import learn
    with tl.device("GPU:0"):
        x = tl.constant([[1, 2, 3], [4, 5, 6]]) * 1
        with learn.use_kernel(tl.transpose, lambda x, shape, strides, out: out.put(range(6), x)):
            mine = tl.transpose(x)
        print(mine.device[-5:], (mine + 1).numpy().tolist(), tl.transpose(x).numpy().tolist())
    """
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    shown = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert shown.strip() == "GPU:0 [[2, 3], [4, 5], [6, 7]] [[1, 4], [2, 5], [3, 6]]"


def test_a_kernel_cannot_change_its_inputs_or_the_plan():
    def vandal(x, shape, strides, out):
        assert shape.tolist() == [3, 2]
        out[:], x[:], shape[:] = 0, -1, 0

    x = tl.constant(X)
    with learn.use_kernel(tl.transpose, vandal):
        tl.transpose(x), tl.transpose(x)
    assert np.array_equal(x, X)


@pytest.mark.parametrize(
    ("dtype", "mark"),
    [("float32", np.nan), ("float16", np.nan), ("int32", -(2**31)), ("uint8", 255), ("bool", 0)],
)
def test_unwritten_cells_are_marked_with_a_warning_at_the_callers_line(dtype, mark):
    def short(x, shape, strides, out):
        out[:-2] = x[:-2]

    x = tl.ones([2, 3], dtype)
    tl.transpose(x)  # Its freed buffer holds the right answer.
    with learn.use_kernel(tl.transpose, short), pytest.warns(RuntimeWarning) as caught:
        result = tl.transpose(x)
    np.testing.assert_array_equal(np.ravel(result), np.array([1, 1, 1, 1, mark, mark], dtype))
    assert "left 2 of 6 cells unwritten, starting at out[4]" in str(caught[0].message)
    assert caught[0].filename == __file__


def test_a_kernel_that_returns_its_result_is_told_so():
    with learn.use_kernel(tl.exp, lambda x, out: np.exp(x)), pytest.warns(match="Write to out"):
        assert np.isnan(tl.exp([1.0])).all()


def test_a_result_that_looks_like_the_mark_is_no_fault():
    with counting(tl.transpose):
        assert np.isnan(tl.transpose([[np.nan]])) and int(tl.transpose(-(2**31))) == -(2**31)


STRAY = """
from numba import njit

{helper}
def read(x, i):
    return x[i + 10**9]

{kernel}
def stray(x, out):
    for i in range(out.size):
        out[i] = read(x, i)
"""


@pytest.mark.parametrize(("helper", "kernel"), [("", ""), ("@njit", ""), ("@njit", "@njit")])
def test_out_of_bounds_is_an_error_with_the_learners_line_and_none_of_ours(helper, kernel):
    cell = run_cell(STRAY.format(helper=helper, kernel=kernel))
    read = cell["read"]
    with pytest.raises(IndexError) as caught, learn.use_kernel(tl.exp, cell["stray"]):
        tl.exp([1.0, 2.0])
    assert "in read, line 6:\n    return x[i + 10**9]" in str(caught.value)
    assert "1000000000" in str(caught.value) and "size 2" in str(caught.value)
    assert [frame.name for frame in traceback.extract_tb(caught.tb)][1:] == ["stray", "read"]
    assert cell["read"] is read and float(tl.exp(0.0)) == 1


def test_a_write_past_the_end_is_caught_though_the_kernel_was_compiled_without_checks():
    @njit("void(float32[::1], float32[::1])")
    def past(x, out):
        for i in range(out.size + 1):
            out[i] = 0

    with pytest.raises(IndexError, match=r"out\[i\] = 0"), learn.use_kernel(tl.exp, past):
        tl.exp([1.0, 2.0])


def far_off(tables, indices, out):
    out[...] = 10**12


def test_wrong_indices_from_a_kernel_cannot_crash_a_sparse_op():
    sparse = tl.SparseTensor([[0, 1]], [1.0], [2, 2])
    with tl.Graph().as_default(), tf.Session() as session:
        node = tl.sparse.to_dense(tl.sparse.retain(tf.sparse.eye(2), [True, False]))
        with learn.use_kernel(tl.gather, far_off), pytest.raises(tl.errors.OpError, match="bounds"):
            session.run(node)
    with learn.use_kernel(tl.gather, far_off):
        spoilt = tl.sparse.retain(sparse, [True])
    with pytest.raises(tl.errors.InvalidArgumentError, match="out of bounds"):
        tl.sparse.to_dense(spoilt)


def test_source_tells_a_replaced_op_from_the_others():
    sparse = tl.SparseTensor([[0, 1]], [1.0], [2, 2])
    with learn.use_kernel(tl.transpose, copy):
        text = str(learn.source(lambda: tl.transpose(tl.sparse.to_dense(sparse))))
    assert "def to_dense(" in text and text.endswith("# transpose runs your own kernel.")


def test_a_kernel_is_compiled_once_and_again_when_its_helper_is_edited():
    cell = run_cell(STRAY.format(helper="@njit", kernel="@njit").replace(" + 10**9", ""))

    def run():
        with learn.use_kernel(tl.exp, cell["stray"]):
            return float(tl.exp(3.0))

    assert run() == 3
    with event.install_recorder("numba:compile") as compilations:
        assert run() == 3
    assert not compilations.buffer
    run_cell("@njit\ndef read(x, i):\n    return -x[i]", cell)
    assert run() == -3


def test_threads_that_share_a_kernel_leave_its_helpers_as_they_were():
    cell = run_cell(STRAY.format(helper="@njit", kernel="").replace(" + 10**9", ""))
    read, together = cell["read"], threading.Barrier(4)

    def run(value):
        with learn.use_kernel(tl.exp, cell["stray"]):
            together.wait()
            return float(tl.exp(value))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, [1.0, 2.0, 3.0, 4.0])) == [1, 2, 3, 4]
    assert cell["read"] is read


@pytest.mark.parametrize(
    ("op", "kernel", "error", "words"),
    [
        (tl.linalg.trace, copy, ValueError, "primitives: tl.linalg.diag_part, tl.reduce_sum"),
        (tl.boolean_mask, copy, ValueError, 'primitives: "nonzero", tl.gather'),
        (tl.reshape, copy, ValueError, "no kernel to replace. No loop runs"),
        ("row_pointers", copy, ValueError, "index memory by its result"),
        (np.transpose, copy, TypeError, "needs an op first"),
        (copy, tl.transpose, TypeError, "needs an op first"),
        (tl.exp, copy, TypeError, r"kernel\(x, out\); learn.source\(tl.exp\)"),
        (tl.exp, None, TypeError, "cannot be a kernel for exp"),
    ],
)
def test_bad_requests_name_the_way_out(op, kernel, error, words):
    with pytest.raises(error, match=words):
        learn.use_kernel(op, kernel)
