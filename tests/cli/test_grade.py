import csv
from pathlib import Path

import pytest

from tensorlab import learn
from tensorlab._cli import grade
from tensorlab._cli.main import main

START = "from tensorlab import learn"
RIGHT = 'learn.exercise("flat-offset").check(learn.exercise("flat-offset")._spec.solution)'
ALSO_RIGHT = 'learn.exercise("count-elements").check(lambda x: len(x.numpy().ravel()))'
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
    assert "not a notebook" in broken["notes"] and "not read" in gone["notes"]
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*.ipynb")}
    assert not list(tmp_path.rglob("litter"))


def test_a_cell_that_hangs_is_left_out(tmp_path, write_notebook):
    path = write_notebook(tmp_path / "a.ipynb", START, "while True: print(1)", RIGHT)
    report = grade.grade(path, seconds=8)
    assert report.passed == ["flat-offset"]
    assert report.notes == ["cell 2 timed out after 8 s"]


def test_grading_gives_up_on_a_notebook_that_keeps_stopping(tmp_path, monkeypatch, write_notebook):
    monkeypatch.setattr(grade, "MOST_STUCK_CELLS", 0)
    report = grade.grade(
        write_notebook(tmp_path / "a.ipynb", START, RIGHT, "exit()", ALSO_RIGHT), 60
    )
    assert report.passed == ["flat-offset"]
    assert report.notes == ["cell 3 stopped the kernel", "the rest was not run"]


@pytest.mark.parametrize("name", ["=A1", "+1", "-1", "@SUM(A1)", " =A1"])
def test_a_name_like_a_formula_stays_text(name):
    assert grade.as_text(name) == "'" + name
    assert grade.as_text("ada" + name) == "ada" + name


def test_the_table_never_replaces_a_notebook(tmp_path, capsys, write_notebook):
    first, second = (write_notebook(tmp_path / name, START) for name in ("a.ipynb", "b.ipynb"))
    before = first.read_bytes()
    assert main(["grade", "--csv", str(first), str(second)]) == 1
    assert "would write over" in capsys.readouterr().err and first.read_bytes() == before
