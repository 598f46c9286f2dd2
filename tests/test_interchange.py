"""Tensors pass to and from NumPy, SciPy and matplotlib. PyTorch's turn is in oracle/."""

import io

import numba
import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from matplotlib.figure import Figure

import tensorlab as tl


def test_numpy_and_scipy_take_tensors_as_they_are():
    x = tl.constant([[4.0, 7.0], [2.0, 6.0]])
    assert np.mean(x) == 4.75
    np.testing.assert_array_equal(np.concatenate([x, x])[2:], [[4, 7], [2, 6]])
    np.testing.assert_allclose(
        scipy.linalg.inv(x, overwrite_a=False), [[0.6, -0.7], [-0.2, 0.4]], rtol=1e-5
    )


def test_a_scipy_matrix_makes_the_round_trip():
    matrix = scipy.sparse.csr_array(np.triu(np.arange(12.0).reshape(3, 4)))
    sparse = tl.sparse.from_scipy(matrix)
    np.testing.assert_array_equal(tl.sparse.to_dense(sparse), matrix.toarray())
    np.testing.assert_array_equal(tl.sparse.to_scipy(sparse).toarray(), matrix.toarray())


def test_matplotlib_plots_tensors_as_they_are():
    x, image = tl.linspace(0.0, 3.0, 4), tl.reshape(tl.range(6.0), [2, 3])
    figure = Figure()
    axes = figure.subplots()
    (line,) = axes.plot(x, x * x)
    np.testing.assert_array_equal(line.get_xydata(), [[0, 0], [1, 1], [2, 4], [3, 9]])
    np.testing.assert_array_equal(axes.scatter(x, -x).get_offsets()[-1], [3, -3])
    np.testing.assert_array_equal(axes.imshow(image).get_array(), [[0, 1, 2], [3, 4, 5]])
    np.testing.assert_array_equal(axes.hist(x, bins=2)[0], [2, 2])
    assert [bar.get_height() for bar in axes.bar(x, x + 1)] == [1, 2, 3, 4]
    figure.savefig(io.BytesIO(), format="png")


@pytest.mark.parametrize("kind", [tl.constant, tl.Variable])
def test_a_numba_kernel_refuses_a_tensor_and_says_what_to_pass(kind):
    with pytest.raises(numba.TypingError, match=r"pass x\.numpy\(\)"):
        numba.njit(lambda x: x[0])(kind([1.0, 2.0]))
