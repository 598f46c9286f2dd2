"""The first use of a GPU: it is listed only if it can run kernels, or else says what to install."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import tensorlab as tl
from tensorlab._core import gpu
from tensorlab._kernels.cuda import runtime


@pytest.fixture
def machine(monkeypatch):
    """Pretend that the driver has one GPU, with these versions of the packages."""

    def machine(numba_cuda="0.30.4", numpy="2.4.6", toolkit=True):
        implementation = "NVIDIA" if numba_cuda else "Built-in"
        cuda = SimpleNamespace(
            gpus=[0], implementation=implementation, is_available=lambda: toolkit
        )
        monkeypatch.setattr(runtime, "cuda", cuda)
        monkeypatch.setattr(runtime, "SIMULATED", False)
        monkeypatch.setattr(runtime, "np", SimpleNamespace(__version__=numpy))
        monkeypatch.setitem(sys.modules, "numba_cuda", SimpleNamespace(__version__=numba_cuda))
        gpu._survey.cache_clear()

    yield machine
    gpu._survey.cache_clear()


@pytest.mark.parametrize(
    ("installed", "needed"),
    [
        ({"numba_cuda": None}, "the package numba-cuda"),
        ({"numba_cuda": "0.11.0"}, "numba-cuda 0.30 or later"),
        ({"numpy": "2.5.0rc1"}, "a NumPy below 2.5"),
        ({"toolkit": False}, "a CUDA toolkit"),
    ],
)
def test_what_is_missing_is_named(machine, installed, needed):
    machine(**installed)
    advice = f'needs {needed}.*pip install "numba-cuda'
    with pytest.warns(RuntimeWarning, match=advice):
        assert tl.config.list_physical_devices("GPU") == []
    with pytest.raises(tl.errors.InvalidArgumentError, match=advice):
        tl.device("GPU:0")


def test_with_everything_installed_the_gpu_is_listed(machine):
    machine()
    assert len(tl.config.list_physical_devices("GPU")) == 1 and gpu.problem() is None


def test_threads_start_the_driver_one_at_a_time(machine, monkeypatch):
    inside, crowds = [], []

    def slow_count():
        inside.append(None)
        time.sleep(0.02)
        crowds.append(len(inside))
        inside.pop()
        return 1

    machine()
    monkeypatch.setattr(runtime, "count", slow_count)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(tl.device, ["GPU:0"] * 4))
    assert set(crowds) == {1}
