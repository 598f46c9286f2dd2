"""--help, --version and doctor."""

import pytest

import tensorlab as tl
from tensorlab._cli import installation
from tensorlab._cli.main import main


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
    remedies = capsys.readouterr().out.partition("To mend:")[2]
    for words in ("tensorlab[notebooks]", "a folder that you can write to", "install numba again"):
        assert words in remedies
