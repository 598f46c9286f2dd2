"""Products that BLAS works out in blocks, on our threads."""

import numpy as np
import pytest

import tensorlab as tl
from tensorlab._kernels.cpu import blas, threads


def whole(*shape):
    return np.random.default_rng(shape).integers(-4, 5, shape).astype(np.float32)


@pytest.mark.parametrize("count", [1, 2, 6, 7])
@pytest.mark.parametrize(
    "shapes",
    [
        [(201, 203), (203, 205)],
        [(1, 900), (900, 1100)],
        [(3, 200_000), (200_000, 2)],
        [(2, 1, 150, 170), (3, 170, 130)],
    ],
)
def test_any_count_of_blocks_gives_the_whole_product(monkeypatch, count, shapes):
    monkeypatch.setattr(threads, "THREADS", count)
    a, b = (whole(*shape) for shape in shapes)
    np.testing.assert_array_equal(tl.matmul(a, b), a @ b)
    np.testing.assert_array_equal(tl.matmul(a.mT, b.mT, True, True), a @ b)


def test_a_matrix_times_its_own_transpose_is_symmetric():
    x = tl.random.stateless_normal([301, 299], [1, 2])
    gram = tl.matmul(x, x, transpose_b=True).numpy()
    np.testing.assert_array_equal(gram, gram.T)
    np.testing.assert_allclose(gram, x.numpy() @ x.numpy().T, atol=1e-3)


@pytest.mark.skipif(
    "openblas" not in np.show_config("dicts")["Build Dependencies"]["blas"]["name"],
    reason="NumPy has another BLAS",
)
def test_openblas_has_one_thread_meanwhile_and_all_its_own_afterwards(monkeypatch):
    (get_threads, set_threads), seen = blas._thread_setting(), []

    def interrupted(a, b, out):
        seen.append(get_threads())
        raise KeyboardInterrupt

    before = get_threads()
    monkeypatch.setattr(threads, "THREADS", 1)
    monkeypatch.setattr(blas, "_matmul", interrupted)
    set_threads(3)
    try:
        with pytest.raises(KeyboardInterrupt):
            tl.matmul(whole(200, 200), whole(200, 201))
        assert (seen, get_threads()) == ([1], 3)
    finally:
        set_threads(before)
