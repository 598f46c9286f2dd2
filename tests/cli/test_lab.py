import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tensorlab._cli import compiling, installation, lab
from tensorlab._cli.main import main
from tests.servers import wait_for_lab


@pytest.mark.parametrize(
    ("line", "folder", "flags"),
    [
        ("", "tensorlab-course", ""),
        ("--port 9000", "tensorlab-course", "--port 9000"),
        ("here --port 9000", "here", "--port 9000"),
        ("--no-browser here", "here", "--no-browser"),
        ("--port=9000 here -y", "here", "--port=9000 -y"),
    ],
)
def test_the_folder_is_told_from_jupyterlabs_flags(line, folder, flags):
    assert lab.split_arguments(line.split()) == (Path(folder), flags.split())


@pytest.mark.parametrize("place", [".", "notes/week 1"])
def test_lab_inside_the_course_folder_opens_that_folder(course, monkeypatch, capsys, place):
    (course / place).mkdir(parents=True, exist_ok=True)
    monkeypatch.chdir(place)
    assert main(["lab", "--prepare", "--no-compile"]) == 0
    assert f"course is in {course}\n" in capsys.readouterr().out
    assert list(course.rglob("01_*.ipynb")) == [course / "01_tensors.ipynb"]


def test_a_second_copy_inside_the_course_folder_is_pointed_out(course, capsys):
    assert main(["lab", "tensorlab-course", "--prepare", "--no-compile"]) == 0
    assert main(["lab", "--prepare", "--no-compile"]) == 0
    assert capsys.readouterr().out.count("holds a second copy") == 1


def test_the_command_is_put_on_the_path_that_jupyterlab_inherits(course, monkeypatch, capsys):
    monkeypatch.setenv("PATH", os.defpath)
    assert main(["lab", "--prepare", "--no-compile"]) == 0
    command = shutil.which("tensorlab")
    assert Path(command).parent == Path(sys.executable).parent
    assert command in capsys.readouterr().out
    assert main(["lab", "--prepare", "--no-compile"]) == 0
    assert command not in capsys.readouterr().out


def test_a_flag_of_the_users_replaces_ours():
    flags = lab.server_flags(Path(), "00.ipynb", ["--ip", "localhost"])
    assert flags[-2:] == ["--ip", "localhost"] and not any("127.0.0.1" in flag for flag in flags)


def test_a_missing_extra_gets_its_remedy(monkeypatch, capsys, tmp_path):
    monkeypatch.setitem(installation.NOTEBOOKS_EXTRA, "no_such_module", "no-such-package>=1")
    assert main(["lab", str(tmp_path / "course")]) == 1
    error = capsys.readouterr().err
    assert error.endswith(' -m pip install "no-such-package>=1"\n')
    assert not (tmp_path / "course").exists()


def test_each_chapter_is_run_once_and_again_when_it_changes(
    tmp_path, monkeypatch, capsys, write_notebook
):
    log = tmp_path / "log"
    chapter = write_notebook(tmp_path / "01_a.ipynb", f"open({str(log)!r}, 'a').write('ran ')")
    monkeypatch.setattr(installation, "chapters", lambda: [chapter])
    monkeypatch.setattr(installation, "cache_folder", lambda: tmp_path)
    command = ["lab", str(tmp_path / "course"), "--prepare"]
    assert main([*command, "--no-compile"]) == 0 and not log.exists()
    assert main(command) == main(command) == 0
    assert log.read_text() == "ran "
    assert capsys.readouterr().out.count("Compiling kernels [1/1] 01_a") == 1

    write_notebook(chapter, "1 / 0")
    assert main(command) == 0
    assert "01_a did not run through" in capsys.readouterr().out
    assert compiling.cold([chapter]) == [chapter]

    write_notebook(chapter, "1 / 1")
    compiling.Compiler([chapter]).compile_all(behind=True)
    assert compiling.cold([chapter]) == []


def test_compiling_ahead_takes_any_character_on_windows(tmp_path, write_notebook, on_windows):
    chapter = write_notebook(tmp_path / "01_作业.ipynb", "print('张量 × →')", "'张量'")
    script = f"""
import pathlib, sys
from tensorlab._cli import installation, main
installation.chapters = lambda: [pathlib.Path({str(chapter)!a})]
installation.cache_folder = lambda: pathlib.Path({str(tmp_path)!a})
command = ["lab", {str(tmp_path / "课程")!a}, "--prepare"]
sys.exit(main.main(command) + main.main(command))
"""
    output = on_windows("-c", script)
    assert output.count("Compiling kernels") == 1 and "did not run" not in output
    assert "张量 × →" in (tmp_path / "课程" / chapter.name).read_text("utf-8")


def get(port, path):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


def test_jupyterlab_serves_trusted_copies_on_loopback_behind_its_token(tmp_path, monkeypatch):
    monkeypatch.delenv("JUPYTER_TOKEN", raising=False)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    flags = ["--no-compile", "--no-browser", "--allow-root", "--port", str(port)]
    server = subprocess.Popen(
        [sys.executable, "-m", "tensorlab", "lab", *flags], cwd=tmp_path, stdin=subprocess.DEVNULL
    )
    try:
        about = wait_for_lab(server, tmp_path / ".jupyter_runtime_dir")
        assert about["hostname"] == "127.0.0.1" and len(about["token"]) >= 32
        assert Path(about["root_dir"]) == (tmp_path / "tensorlab-course").resolve()
        assert get(about["port"], "/api/contents")[0] == 403
        status, body = get(about["port"], f"/api/contents/01_tensors.ipynb?token={about['token']}")
        assert status == 200
        cells = json.loads(body)["content"]["cells"]
        assert all(cell["metadata"]["trusted"] for cell in cells if cell["cell_type"] == "code")
    finally:
        server.terminate()
        server.wait(60)
