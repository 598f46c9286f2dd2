"""Verdicts are kept in the course folder, and only the learner's own work puts them there."""

import json
import subprocess
import sys
import tempfile

import pytest

import tensorlab as tl
from tensorlab import learn
from tensorlab._cli import compiling, grade, installation
from tensorlab._learn import course_folder
from tensorlab._learn.exercises import progress


def countdown(n):
    return tl.range(n, 0, -1)


def passed(chapter=2):
    rows = map(str.split, repr(learn.exercises(chapter)).splitlines())
    return [row[-1] for row in rows if row[0] == "passed"]


def stored(course):
    return {path.name: path.read_bytes() for path in (course / progress.FOLDER).iterdir()}


def test_the_latest_verdict_is_shared_with_other_processes(course):
    (course / "week 1").mkdir()
    script = "from tensorlab import learn; print(learn.exercises(2))"
    for answer, line in [(countdown, "passed   2  countdown"), (tl.range, "to do    2  countdown")]:
        learn.exercise("countdown").check(answer)
        assert line in repr(learn.exercises(2))
        assert line in subprocess.check_output(
            [sys.executable, "-c", script], cwd="week 1", text=True
        )
    assert json.loads(stored(course)["countdown.json"]) == {"format": 1, "passed": False}


def test_outside_a_course_folder_nothing_is_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    learn.exercise("countdown").check(countdown)
    assert "countdown" in passed()
    learn.exercise("countdown").check(tl.range)
    assert "countdown" not in passed() and not list(tmp_path.iterdir())


def test_the_originals_never_see_a_course_folder_above_them(course, monkeypatch):
    assert installation.chapters()[0].parent == course_folder._ORIGINALS_IN_A_CLONE
    (course / "notebooks").mkdir()
    monkeypatch.setattr(course_folder, "_ORIGINALS_IN_A_CLONE", course / "notebooks")
    monkeypatch.chdir("notebooks")
    assert course_folder.find() is None


def test_two_kernels_that_write_at_once_lose_nothing(course):
    script = """
import sys
from tensorlab._learn.exercises import progress
print(flush=True), sys.stdin.read()
for id in sys.argv[1:]:
    progress.record(id, True)
    progress.record("countdown", True)
    assert progress.has_passed("countdown")
"""
    ids = [each.id for each in learn.exercises()]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = [sys.executable, "-W", "error::UserWarning", "-c", script]
    kernels = [subprocess.Popen([*command, *ids[start::2]], **pipes) for start in (0, 1)]
    for kernel in kernels:
        kernel.stdout.readline()
    for kernel in kernels:
        kernel.stdin.close()
    assert [kernel.wait() for kernel in kernels] == [0, 0]
    assert passed(None) == ids and len(stored(course)) == len(ids)


@pytest.mark.parametrize("damage", [b"", b'{"format": 1, "pas', b"\xff\x00\x00", b"[]", b"{}"])
def test_a_damaged_file_costs_no_other_verdict(course, damage):
    progress.record("chessboard", True)
    (course / progress.FOLDER / "countdown.json").write_bytes(damage)
    assert passed() == ["chessboard"]
    learn.exercise("countdown").check(countdown)
    assert passed() == ["countdown", "chessboard"]


def test_a_newer_format_is_never_written_over(course):
    (course / progress.FOLDER).mkdir()
    (course / progress.FOLDER / "countdown.json").write_text('{"format": 2, "tries": 3}')
    with pytest.warns(UserWarning, match="newer tensorlab"):
        assert learn.exercise("countdown").check(countdown).passed
    assert stored(course) == {"countdown.json": b'{"format": 2, "tries": 3}'}
    assert passed() == ["countdown"]


def test_a_folder_that_cannot_be_written_still_gives_the_verdict(course):
    (course / progress.FOLDER).touch()
    with pytest.warns(UserWarning, match="was not saved"):
        assert learn.exercise("countdown").check(countdown).passed
    assert passed() == ["countdown"]


def test_the_overview_has_a_row_for_each_chapter(course):
    for each in [*learn.exercises(1), learn.exercises(2)[0]]:
        progress.record(each.id, True)
    page, count = learn.exercises()._repr_html_(), len(learn.exercises(1)) + 1
    assert f"{count} of {len(learn.exercises())} exercises passed" in page
    assert page.count("●") == count and page.count("finished") == page.count("next: ") == 1
    assert f"next: {learn.exercises(2)[1].id}" in page


def test_grading_and_compiling_ahead_neither_read_nor_write(course, monkeypatch, write_notebook):
    progress.record("countdown", True)
    before = stored(course)
    monkeypatch.setattr(tempfile, "tempdir", str(course))  # So that they run inside it.
    monkeypatch.setattr(installation, "cache_folder", lambda: course)
    notebook = write_notebook(
        course / "02_a.ipynb",
        "from tensorlab import learn",
        "assert repr(learn.exercises(2)).startswith('0 of')",
        "learn.exercise('countdown').check(lambda n: n)",
    )
    report = grade.grade(notebook, 120)
    assert report.passed == report.notes == []
    compiling.Compiler([notebook]).compile_all()
    assert compiling.cold([notebook]) == [] and stored(course) == before
