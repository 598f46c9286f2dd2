"""Compiled kernels are kept, shared between processes, and never mistaken for one another."""

import pickle
import shutil
import sys
from pathlib import Path

import numba
import pytest

import tensorlab as tl
from tensorlab._kernels.cache import cached

COUNT_COMPILES = """
from numba.core import event
with event.install_recorder("numba:compile") as compiles:
{}
print(len(compiles.buffer))
"""
ADD = "    assert tl.add(np.{0}([1, 2]), np.{0}([10, 20])).numpy().tolist() == [11, 22]"


def adding(*dtypes):
    return COUNT_COMPILES.format("\n".join(map(ADD.format, dtypes)))


@pytest.fixture
def installed(tmp_path):
    """A copy of the package, which a script beside it imports in place of the original."""
    original = Path(tl.__file__).parent
    return shutil.copytree(
        original, tmp_path / "tensorlab", ignore=shutil.ignore_patterns("__pycache__")
    )


def test_a_second_process_compiles_nothing(run, tmp_path):
    script = COUNT_COMPILES.format("""
    work()
    sparse = tl.sparse.reorder(tl.SparseTensor([[1, 0], [0, 1]], [2.0, 3.0], [2, 2]))
    product = tl.sparse.sparse_dense_matmul(sparse, tl.random.normal([2, 2]))
    tl.gather(product, [1])
    """)
    assert int(run(script, NUMBA_CACHE_DIR=tmp_path / "cache")) > 0
    assert int(run(script, NUMBA_CACHE_DIR=tmp_path / "cache")) == 0


def test_several_processes_fill_a_cold_cache_together(start, finish, run, tmp_path):
    dtypes = ["int32", "float32", "int64", "float64"]
    orders = [dtypes[first:] + dtypes[:first] for first in range(4)]
    for process in [start(adding(*order), NUMBA_CACHE_DIR=tmp_path / "cache") for order in orders]:
        finish(process)
    run(adding(*dtypes), NUMBA_CACHE_DIR=tmp_path / "cache")
    assert int(run(adding(*dtypes), NUMBA_CACHE_DIR=tmp_path / "cache")) == 0


def test_a_file_that_a_race_gave_to_another_dtype_is_not_loaded(run, tmp_path):
    run(adding("int32", "float32"), NUMBA_CACHE_DIR=tmp_path / "cache")
    first, second = sorted((tmp_path / "cache").rglob("*add_binary*.nbc"))
    shutil.copy(first, second)
    assert int(run(adding("int32", "float32"), NUMBA_CACHE_DIR=tmp_path / "cache")) > 0


def test_a_change_to_a_shared_function_reaches_the_kernels(run, installed, tmp_path):
    script = "print(int(tl.add(5, 3)))"
    assert run(script, NUMBA_CACHE_DIR=tmp_path / "cache") == "8"
    scalars = installed / "_kernels" / "shared" / "scalars.py"
    scalars.write_text(scalars.read_text().replace("return x + y", "return x + y + y"))
    assert run(script, NUMBA_CACHE_DIR=tmp_path / "cache") == "11"


def test_an_install_with_no_writable_cache(run, installed, tmp_path):
    # A file in the way stops root too, which permissions would not.
    for folder in [path.parent for path in installed.rglob("__init__.py")]:
        (folder / "__pycache__").touch()
    (tmp_path / "file").touch()
    nowhere = dict.fromkeys(
        ["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], tmp_path / "file" / "home"
    )
    assert run("work(); print(tl.__file__)", **nowhere) == str(installed / "__init__.py")
    assert not list(tmp_path.rglob("*.nbi"))


def test_an_edit_after_the_import_does_not_pass_old_code_off_as_new(run, installed, tmp_path):
    script = f"""
    from pathlib import Path
    scalars = Path({str(installed / "_kernels" / "shared" / "scalars.py")!r})
    scalars.write_text(scalars.read_text().replace("return x + y\\n", "return x + y + y\\n"))
    print(int(tl.add(5, 3)))
    """
    assert [run(script, NUMBA_CACHE_DIR=tmp_path / "cache") for _ in range(2)] == ["8", "11"]


def _halve(x):
    return x / 2


@pytest.fixture
def compilations(monkeypatch, tmp_path):
    """Call a kernel as a new process would, and count its compilations."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def compilations():
        kernel = cached(numba.njit(_halve))
        assert kernel(3) == 1.5
        return sum(kernel.stats.cache_misses.values())

    return compilations


def flipped(contents, at):
    return contents[:at] + bytes([contents[at] ^ 1]) + contents[at + 1 :]


DAMAGE = {
    "emptied": lambda contents: b"",
    "cut in half": lambda contents: contents[: len(contents) // 2],
    "zeroed": lambda contents: bytes(len(contents)),
    "a bit flipped early": lambda contents: flipped(contents, len(contents) // 20),
    "a bit flipped in the middle": lambda contents: flipped(contents, len(contents) // 2),
    "another pickle": lambda contents: pickle.dumps([1, 2]),
}


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_costs_one_compilation(compilations, tmp_path, damage, suffix):
    assert compilations() == 1
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert [compilations(), compilations()] == [1, 0]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_file_that_cannot_be_read_or_replaced_is_done_without(compilations, tmp_path, suffix):
    compilations()
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.unlink()
    path.mkdir()
    assert compilations() == 1
    assert not list(tmp_path.rglob("*.tmp"))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size")
def test_a_full_disk_is_noted_and_leaves_no_litter(run, tmp_path):
    script = """
    import resource
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    print(int(tl.add(5, 3)), *tl._kernels.cache.faults)
    """
    printed = run(script, NUMBA_CACHE_DIR=tmp_path / "cache", PYTHONDONTWRITEBYTECODE=1)
    assert printed == "8 File too large"
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_the_import_is_light(run):
    heavy = {"numba.cuda", "scipy.sparse", "matplotlib", "IPython"}
    assert run(f"import sys; print(sorted({heavy} & set(sys.modules)))") == "[]"
