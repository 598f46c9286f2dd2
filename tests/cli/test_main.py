"""--help, --version and doctor."""

import json
import shutil
from types import SimpleNamespace

import pytest

import tensorlab as tl
from tensorlab._cli import installation
from tensorlab._cli.main import main
from tensorlab._core import gpu
from tensorlab._kernels import cache


@pytest.fixture(autouse=True)
def _no_faults_from_other_tests(monkeypatch):
    monkeypatch.setattr(cache, "faults", set())


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("--version", 0, f"tensorlab {tl.__version__}"),
        ("--help", 0, "doctor"),
        ("lab --help", 0, "--no-compile"),
        ("grade --help", 0, "your permissions"),
        ("grade a.ipynb --timeout nan", 2, "above 0"),
        ("grade a.ipynb --cvs b", 2, "unrecognized arguments: --cvs"),
        ("dcotor", 2, "invalid choice"),
    ],
)
def test_the_command_line_explains_itself(capsys, line, status, words):
    with pytest.raises(SystemExit) as stopped:
        main(line.split())
    assert stopped.value.code == status
    assert words in " ".join("".join(capsys.readouterr()).split())


def test_no_command_shows_the_help(capsys):
    assert main([]) == 0
    assert "Start with `tensorlab lab`" in capsys.readouterr().out


def test_doctor_reports_a_healthy_installation(capsys):
    assert main(["doctor"]) == 0
    report = capsys.readouterr().out
    for words in ("numba", "Threads", str(installation.cache_folder()), "GPU", "All is well."):
        assert words in report


def test_doctor_gives_a_remedy_for_each_fault(monkeypatch, capsys):
    monkeypatch.setitem(installation.NOTEBOOKS_EXTRA, "no_such_module", "no-such-package")
    monkeypatch.setattr(installation, "cache_folder", lambda: None)
    monkeypatch.setattr(tl, "reduce_sum", lambda x: 1 / 0)
    assert main(["doctor"]) == 1
    remedies = capsys.readouterr().out.partition("To fix:")[2]
    for words in (
        'install "no-such-package"',
        "a folder that you can write to",
        "install numba again",
    ):
        assert words in remedies


def _an_old_package(monkeypatch, folder):
    monkeypatch.setitem(installation.NOTEBOOKS_EXTRA, "scipy", "scipy>=99")


def _an_untested_numba(monkeypatch, folder):
    monkeypatch.setattr(installation, "NUMBA", "numba<0.1")


def _a_broken_package(monkeypatch, folder):
    (folder / "broken_package.py").write_text("raise ImportError('DLL load failed')")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setitem(installation.NOTEBOOKS_EXTRA, "broken_package", "broken")


def _a_full_disk(monkeypatch, folder):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=4096))


def _a_cache_that_cannot_be_written(monkeypatch, folder):
    monkeypatch.setattr(installation, "cache_folder", lambda: folder / "gone")


def _a_cache_that_has_failed(monkeypatch, folder):
    cache.faults.add("Disk quota exceeded")


def _a_gpu_without_its_packages(monkeypatch, folder):
    monkeypatch.setattr(gpu, "problem", lambda: "It needs numba-cuda.")


def _another_pythons_kernel(monkeypatch, folder):
    spec = folder / "kernels" / "python3" / "kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": [str(folder / "python")], "display_name": "Python 3"}))
    monkeypatch.setenv("JUPYTER_PATH", str(folder))


def _a_gpu_that_is_only_listed(monkeypatch, folder):
    monkeypatch.setattr(tl.config, "list_physical_devices", lambda kind: ["GPU:0"])
    monkeypatch.setattr(tl, "device", lambda name: 1 / 0)


@pytest.mark.parametrize(
    ("cause", "remedy"),
    [
        (_an_old_package, 'pip install "scipy>=99"'),
        (_an_untested_numba, 'pip install "numba<0.1"'),
        (_a_broken_package, '"broken" --force-reinstall'),
        (_a_full_disk, "Free some space"),
        (_a_cache_that_cannot_be_written, "NUMBA_CACHE_DIR"),
        (_a_cache_that_has_failed, "NUMBA_CACHE_DIR"),
        (_a_gpu_without_its_packages, "It needs numba-cuda."),
        (_another_pythons_kernel, "Delete the folder"),
        (_a_gpu_that_is_only_listed, 'pip install "numba-cuda'),
    ],
)
def test_doctor_does_not_say_that_all_is_well(monkeypatch, tmp_path, capsys, cause, remedy):
    cause(monkeypatch, tmp_path)
    assert main(["doctor"]) == 1
    report = capsys.readouterr().out
    assert "All is well" not in report and remedy in report.partition("To fix:")[2]
