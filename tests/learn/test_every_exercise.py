"""What has to be true of every exercise. `-k chapter04` runs one chapter's."""

import builtins
import inspect
import json
import re
import symtable
from functools import reduce
from pathlib import Path

import numpy as np
import pytest

import tensorlab as tl
from tensorlab import learn
from tensorlab._learn.exercises import answers, checking, comparing, judging
from tensorlab._learn.exercises.catalogue import solution_source
from tensorlab._learn.exercises.off_limits import PACKAGES

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
EXERCISES = learn.exercises()
CHAPTERS = sorted({int(path.name[:2]) for path in NOTEBOOKS.glob("[0-9][0-9]_*.ipynb")} - {0})

each_exercise = pytest.mark.parametrize(
    "spec",
    [pytest.param(each._spec, id=f"chapter{each._chapter:02}-{each.id}") for each in EXERCISES],
)


def check(spec, function):
    """In this process, which is quicker for the hundreds of answers that are known to be safe."""
    return judging.judge(spec, answers.as_kernel(function, spec.kernel))


def code_cells(chapter):
    (path,) = NOTEBOOKS.glob(f"{chapter:02}_*.ipynb")
    return [cell for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == "code"]


def parameters(spec):
    return list(inspect.signature(answers.python_function(spec.solution)).parameters)


def function_with(spec, body, **names):
    exec(f"def answer({', '.join(parameters(spec))}):\n    {body}", names)
    return names["answer"]


def globals_read(table):
    for symbol in table.get_symbols():
        if symbol.is_global() and symbol.is_referenced():
            yield symbol.get_name()
    for child in table.get_children():
        yield from globals_read(child)


@each_exercise
def test_the_solution_passes(spec):
    result = checking.check(spec, answers.as_kernel(spec.solution, spec.kernel))
    assert result.passed, result


@each_exercise
def test_the_solution_as_shown_can_be_pasted_into_its_notebook(spec):
    source = solution_source(spec)
    assert not re.search(r"\._[a-z]|\bAny\b", source), source
    needed = set(globals_read(symtable.symtable(source, spec.id, "exec"))) - set(vars(builtins))
    cells = code_cells(learn.exercise(spec.id)._chapter)
    code = "\n".join("".join(cell["source"]) for cell in cells)
    for name in needed:
        made = (
            rf"^\s*((from \S+ )?import .*\b{name}\b|(def|class) {name}\b|[\w, ]*\b{name}\b[\w, ]*=)"
        )
        assert re.search(made, code, re.MULTILINE), f"the notebook has no {name}"


@each_exercise
def test_it_is_explained(spec):
    assert re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", spec.id)
    assert len(set(spec.hints)) == len(spec.hints) == 2
    assert len(inspect.getdoc(answers.python_function(spec.solution)) or "") > 40
    assert spec.task
    assert len(spec.mistakes) >= 1
    assert len(spec.make_cases()) >= 3


@each_exercise
def test_the_blank_is_told_so_calmly(spec):
    result = checking.check(spec, answers.as_kernel(function_with(spec, "..."), spec.kernel))
    assert not result.passed and str(result).startswith("Not started")


@each_exercise
def test_each_likely_mistake_fails_and_is_named(spec):
    for mistake in spec.mistakes:
        result = check(spec, mistake.answer)
        assert not result.passed, mistake.diagnosis
        assert mistake.diagnosis in str(result), result
        assert "Not yet" in result._repr_html_()


def differs(spec, first, second):
    return comparing.difference(first, second, spec.tolerance, tensors=False) is not None


@each_exercise
def test_lazy_answers_fail(spec):
    if spec.kernel:  # Each lazy kernel would be a compilation, so ask the cases directly.
        wanted = [spec.expected(*case) for case in spec.make_cases()]
        for constant in wanted:
            assert any(differs(spec, constant, each) for each in wanted)
        for inputs in zip(*spec.make_cases(), strict=False):
            assert any(differs(spec, *pair) for pair in zip(inputs, wanted, strict=True))
        assert "asks for a kernel" in str(checking.check(spec, function_with(spec, "return 0")))
        return
    for value in ["0", "tl.constant(0.0)", *parameters(spec)]:
        assert not check(spec, function_with(spec, f"return {value}", tl=tl)).passed, value
    remembered = []

    def always_the_first(*arguments):
        if not remembered:
            remembered.append(spec.solution(*arguments))
        return remembered[0]

    assert not check(spec, always_the_first).passed


@each_exercise
def test_what_is_forbidden_fails_even_a_right_answer(spec):
    for name in spec.forbidden:
        home, _, last = name.rpartition(".")
        if spec.kernel:
            body = f"getattr(np, '{last}')(*[np.ones((2, 2))] * {1 + (last in ('dot', 'roll'))})"
            answer = function_with(spec, body, np=np)
            assert "off limits" in judging._broken_rule(spec, answer, spec.make_cases()[:1]), name
        elif home not in ("np", "builtins") and name not in PACKAGES:
            op = reduce(getattr, name.split("."), tl)
            needed = inspect.signature(op).parameters.values()
            blanks = [None for each in needed if each.default is each.empty]

            def answer(*arguments, op=op, blanks=blanks):
                try:  # noqa: SIM105
                    op(*blanks)
                except Exception:
                    pass
                return spec.solution(*arguments)

            assert "off limits" in str(check(spec, answer)), name


@pytest.mark.parametrize("chapter", CHAPTERS, ids="chapter{:02}".format)
def test_a_chapter_sets_its_own_exercises_in_order(chapter):
    untouched = [
        (found, cell)
        for cell in code_cells(chapter)
        if re.search(r"\.\.\.(  #.*)?$", "".join(cell["source"]), re.MULTILINE)
        for found in re.findall(r'learn\.exercise\("(.+?)"\)\.check', "".join(cell["source"]))
    ]
    assert [found for found, _ in untouched] == [each.id for each in learn.exercises(chapter)]
    assert len(untouched) >= 5
    for found, cell in untouched:
        assert "Not started" in json.dumps(cell["outputs"]), found


def test_the_course_has_sixty_exercises_each_with_its_own_id():
    assert len({each.id for each in EXERCISES}) == len(EXERCISES) >= 120
    assert sorted({each._chapter for each in EXERCISES}) == CHAPTERS
    assert {each._spec.kernel for each in EXERCISES} == {None, "njit", "cuda.jit"}
