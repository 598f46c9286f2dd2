import csv
import errno
import os
import re
import sys
import tempfile
from pathlib import Path

import nbformat
import pytest

from tensorlab import learn
from tensorlab._cli import copies, grade, installation, marks, running, submissions
from tensorlab._cli.main import main
from tests import test_released_chapters as release

START = "from tensorlab import learn"
RIGHT = 'learn.exercise("flat-offset").check(learn.exercise("flat-offset")._spec.solution)'
ALSO_RIGHT = RIGHT.replace("flat-offset", "count-elements")
WRONG = 'learn.exercise("count-elements").check(len)'


def test_a_class_is_graded_past_errors_crashes_and_bad_files(
    tmp_path, monkeypatch, capsys, write_notebook
):
    monkeypatch.chdir(tmp_path)
    crash, boast = "import os; os._exit(1)", "print('Passed. Right on all 6 cases.')"
    write_notebook(Path("=1+1.ipynb"), START, "1 / 0", RIGHT, crash, "input()", ALSO_RIGHT, WRONG)
    write_notebook(Path("class/李.ipynb"), START, WRONG, boast, "open('litter', 'w')")
    write_notebook(Path("class/.ipynb_checkpoints/old.ipynb"), START)
    Path("class/broken.ipynb").write_text("[]")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.ipynb")}

    assert main(["grade", "=1+1.ipynb", "class", "gone.ipynb", "--csv", "marks.csv"]) == 1

    total = len(learn.exercises(1))
    output = capsys.readouterr().out
    assert output.startswith("This runs the code in each notebook")
    assert f"=1+1.ipynb: 2 of {total} exercises passed" in output
    with open("marks.csv", encoding="utf-8-sig", newline="") as file:
        first, broken, boaster, gone = csv.DictReader(file)
    assert first["notebook"] == "'=1+1.ipynb"
    assert first["passed_exercises"] == "count-elements flat-offset"
    assert first["notes"] == (
        "cell 4 crashed the kernel; cell 2 raised an error; cell 5 raised an error"
    )
    assert boaster["notebook"].endswith("李.ipynb")
    assert (boaster["passed"], boaster["total"], boaster["notes"]) == ("0", str(total), "")
    assert (boaster["student"], boaster["chapter"]) == ("class", "1")
    assert broken["passed"] == broken["total"] == "" and "0 of 0" not in output
    assert "not a notebook" in broken["notes"] and "not read" in gone["notes"]
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*.ipynb")}
    assert not list(tmp_path.rglob("litter"))


def test_a_cell_that_hangs_is_left_out(tmp_path, monkeypatch, write_notebook):
    path = write_notebook(tmp_path / "a.ipynb", "while True: print(1)", START, RIGHT)
    run = running.Kernel.run  # Only the endless cell is hurried, so a slow machine passes too.
    monkeypatch.setattr(
        running.Kernel, "run", lambda self, code, s: run(self, code, 1 if "while" in code else s)
    )
    report = grade.grade(path, seconds=120)
    assert report.passed == ["flat-offset"]
    assert report.notes == ["cell 1 timed out after 1 s"]


def test_grading_gives_up_on_a_notebook_that_keeps_stopping(tmp_path, monkeypatch, write_notebook):
    monkeypatch.setattr(grade, "MOST_STUCK_CELLS", 0)
    report = grade.grade(
        write_notebook(tmp_path / "a.ipynb", START, RIGHT, "exit()", ALSO_RIGHT), 60
    )
    assert report.passed == ["flat-offset"]
    assert report.notes == ["cell 3 stopped the kernel", "the rest was not run"]


@pytest.mark.parametrize("name", ["=A1", "+1", "-1", "@SUM(A1)", " =A1"])
def test_a_name_like_a_formula_stays_text(name):
    assert marks.as_text(name) == "'" + name
    assert marks.as_text("ada" + name) == "ada" + name


def test_the_table_never_replaces_a_notebook(tmp_path, capsys, write_notebook):
    first, second = (write_notebook(tmp_path / name, START) for name in ("a.ipynb", "b.ipynb"))
    before = first.read_bytes()
    assert main(["grade", "--csv", str(first), str(second)]) == 1
    assert "would write over" in capsys.readouterr().err and first.read_bytes() == before


def test_a_name_in_any_script_is_graded_on_windows(tmp_path, write_notebook, on_windows):
    write_notebook(tmp_path / "class/李雷/作业.ipynb", START, "print('张量')", RIGHT)
    table = tmp_path / "成绩.csv"
    output = on_windows("-m", "tensorlab", "grade", tmp_path / "class", "--csv", table)
    assert r"\u4f5c\u4e1a.ipynb: 1 of" in output
    (row,) = rows_of(table)
    assert row["notebook"].endswith("作业.ipynb") and (row["student"], row["notes"]) == ("李雷", "")


def rows_of(table):
    with open(table, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def no_kernel(monkeypatch, tmp_path):
    """Each line `passes ID` of a cell stands for a check that passes, which spares a kernel."""

    def run_cells(cells, seconds):
        lines = [line.split() for cell in cells for line in cell.code.splitlines()]
        return {words[1]: True for words in lines if words[:1] == ["passes"]}, []

    monkeypatch.setattr(grade, "_run_cells", run_cells)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "mention",
    [
        '# learn.exercise("countdown").check(f)',
        'learn.exercise("countdown").hint()',
        """print('learn.exercise("countdown").check(f)')""",
        "'''\nlearn.exercise(\"countdown\").check(f)\n'''",
        '%time 1\n# learn.exercise("countdown").check(f)',
    ],
)
def test_a_mention_of_another_chapter_adds_nothing(no_kernel, write_notebook, mention):
    report = grade.grade(write_notebook(Path("a.ipynb"), "passes flat-offset", mention), 1)
    assert report.chapters == [1]
    assert len(report.passed + report.remaining) == len(learn.exercises(1))


@pytest.mark.parametrize("before", ["1 / 0", "def broken(:"])
def test_a_check_that_never_ran_still_sets_the_total(no_kernel, write_notebook, before):
    report = grade.grade(write_notebook(Path("a.ipynb"), f"{before}\n{WRONG}"), 1)
    assert report.remaining == [each.id for each in learn.exercises(1)]


@pytest.mark.parametrize(
    ("name", "heading", "chapters"),
    [
        ("ada-02_constants (1).ipynb", "", [2]),
        ("ada.ipynb", "# 2. Constants and sequences", [2]),
        ("homework.ipynb", "# 7. My seventh homework", [1, 2]),
    ],
)
def test_a_copy_of_a_chapter_is_marked_on_it_alone(
    no_kernel, write_notebook, name, heading, chapters
):
    path = write_notebook(Path(name), "passes countdown", "passes flat-offset")
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.insert(0, nbformat.v4.new_markdown_cell(heading))
    nbformat.write(notebook, path)
    report = grade.grade(path, 1)
    assert report.chapters == chapters and len(report.passed) == len(chapters)
    assert ("not counted: flat-offset" in str(report.notes)) == (chapters == [2])


def checks_in(notebook):
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    return re.findall(r'^learn\.exercise\("(.+?)"\)\.check', code, re.MULTILINE)


@pytest.mark.parametrize("path", release.chapters()[-12:])
def test_a_released_chapter_keeps_its_total_whatever_is_deleted(no_kernel, path):
    notebook = nbformat.reads(release.git("show", f"{release.RELEASE}:{path}"), as_version=4)
    ids = list(dict.fromkeys(checks_in(notebook)))
    notebook.cells = [cell for cell in notebook.cells if ids[-1] not in cell.source]
    notebook.cells.append(nbformat.v4.new_code_cell(f"passes {ids[0]}"))
    nbformat.write(notebook, "ada.ipynb")
    report = grade.grade(Path("ada.ipynb"), 1)
    assert (report.passed, report.remaining) == (ids[:1], ids[1:])


@pytest.mark.parametrize("path", installation.chapters()[1:], ids=lambda path: path.stem)
def test_todays_chapter_cannot_pass_for_an_earlier_one(no_kernel, path):
    first, *others = (each.id for each in learn.exercises(int(path.name[:2])))
    notebook = nbformat.reads(copies.without_outputs(path.read_bytes()).decode(), as_version=4)
    notebook.cells[1:] = [nbformat.v4.new_code_cell(f"passes {first}")]
    nbformat.write(notebook, "ada.ipynb")
    assert grade.grade(Path("ada.ipynb"), 1).remaining == others


def test_a_later_exercise_brings_its_edition_with_it(no_kernel, write_notebook):
    path = write_notebook(Path("a.ipynb"), "passes range-kernel", "passes riffle")
    report = grade.grade(path, 1)
    assert report.passed == ["range-kernel", "riffle"]
    assert "eye-kernel" in report.remaining and "concat-kernel" not in report.remaining


def test_a_notebook_with_no_exercise_says_so(no_kernel, write_notebook, capsys):
    write_notebook(Path("a.ipynb"), START)
    assert main(["grade", "a.ipynb", "--csv", "marks.csv"]) == 0
    assert "a.ipynb: no exercise in this notebook\n" in capsys.readouterr().out
    (row,) = rows_of("marks.csv")
    assert (row["passed"], row["total"], row["notes"]) == ("", "", "no exercise in this notebook")


@pytest.mark.parametrize(
    ("notebook", "named"),
    [
        ("class/ada/a.ipynb", "class"),
        ("class/ada/a.ipynb", "class/ada"),
        ("class/ada/a.ipynb", "class/ada/a.ipynb"),
        ("class/ada/week 1/a.ipynb", "class"),
        ("class/ada/tensorlab-course/a.ipynb", "class/ada"),
        ("class/ada/tensorlab-course/a.ipynb", "class/ada/tensorlab-course/a.ipynb"),
    ],
)
def test_the_student_is_the_folder(no_kernel, write_notebook, notebook, named):
    write_notebook(Path(notebook))
    assert submissions.find([Path(named)]) == [(Path(notebook), "ada")]


@pytest.mark.skipif(sys.platform == "win32", reason="It has no such permissions.")
def test_a_table_keeps_its_columns_its_link_and_its_permissions(no_kernel, write_notebook):
    write_notebook(Path("class/=ada/a.ipynb"), "passes countdown")
    Path("private.csv").touch(0o600)
    Path("marks.csv").symlink_to("private.csv")
    assert main(["grade", "class", "--csv", "marks.csv"]) == 0
    (row,) = rows_of("private.csv")
    assert " ".join(row) == (
        "notebook passed total passed_exercises remaining_exercises notes student chapter"
    )
    assert (row["student"], row["chapter"], row["passed"]) == ("'=ada", "2", "1")
    assert Path("private.csv").stat().st_mode & 0o777 == 0o600


def _fail(error):
    def fail(*arguments):
        raise error

    return fail


@pytest.mark.parametrize(
    ("named", "fault", "status"),
    [
        ("no-such-folder", None, 1),
        ("good.ipynb no-such-folder", None, 1),
        ("empty", None, 1),
        ("broken.ipynb", None, 1),
        ("plain.ipynb", None, 1),
        ("good.ipynb", KeyboardInterrupt(), 130),
        ("good.ipynb", running.Stuck(), 1),
    ],
)
def test_earlier_marks_outlive_a_bad_run(
    no_kernel, monkeypatch, write_notebook, named, fault, status
):
    write_notebook(Path("good.ipynb"), "passes countdown")
    write_notebook(Path("plain.ipynb"), "1")
    Path("broken.ipynb").write_text("{")
    Path("empty").mkdir()
    Path("marks.csv").write_text("last week")
    if fault:
        monkeypatch.setattr(grade, "_run_cells", _fail(fault))
    assert main(["grade", *named.split(), "--csv", "marks.csv"]) == status
    assert Path("marks.csv").read_text() == "last week"


def test_a_full_disk_loses_neither_table(no_kernel, tmp_path, monkeypatch, capsys, write_notebook):
    write_notebook(Path("good.ipynb"), "passes countdown")
    Path("marks.csv").write_text("last week")
    monkeypatch.setattr(os, "fsync", _fail(OSError(errno.ENOSPC, "No space left on device")))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert main(["grade", "good.ipynb", "--csv", "marks.csv"]) == 1
    (spare,) = tmp_path.glob("marks-*.csv")
    assert str(spare) in capsys.readouterr().err and rows_of(spare)[0]["passed"] == "1"
    assert Path("marks.csv").read_text() == "last week" and not list(tmp_path.glob(".*.part"))


@pytest.mark.parametrize("table", ["gone/marks.csv", ".", "good.json", "OTHER.IPYNB"])
def test_a_bad_place_for_the_table_is_refused_first(no_kernel, capsys, write_notebook, table):
    write_notebook(Path("good.json"), "passes countdown")
    assert main(["grade", "good.json", "--csv", table]) == 1
    assert capsys.readouterr().out == ""
