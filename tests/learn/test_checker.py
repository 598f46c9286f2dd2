"""The checker, on exercises made up for the purpose."""

import functools
import operator
import random
import subprocess
import sys
from urllib.parse import unquote

import numpy as np
import pytest
from numba import njit
from numpy import swapaxes

import tensorlab as tl
from tensorlab import learn
from tensorlab._learn.exercises.answers import is_blank
from tensorlab._learn.exercises.authoring import Problem, exercise
from tensorlab._learn.exercises.checking import check
from tensorlab._learn.exercises.comparing import difference


def made_up(expected, solution=lambda x: x, **fields):
    fields.setdefault("cases", lambda make: [make.distinct(*s) for s in [(4, 5), (0, 2), (2, 3)]])
    return exercise("made-up", task="Do it.", expected=expected, hints=("a", "b"), **fields)(
        solution
    )


FLIP = made_up(np.transpose, forbidden=("transpose",))
FLIP.mistake("This is a reshape.")(lambda x: tl.reshape(x, x.shape[::-1]))


def by_loop(x):
    values = np.empty(tuple(x.shape)[::-1], np.int32)
    for i, j in np.ndindex(values.shape):
        values[i, j] = x.numpy()[j, i]
    return tl.constant(values)


def test_an_honest_answer_passes():
    result = check(FLIP, by_loop)
    assert result.passed is True and result and "Right on all 3 cases" in str(result)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda x: tl.cast(x, tl.float32), "The shape is (2, 3), and should be (3, 2)"),
        (lambda x: tl.cast(by_loop(x), tl.int64), "The dtype is int64, and should be int32"),
        (lambda x: by_loop(x)[None], "axes of size 1"),
        (lambda x: by_loop(x) + 1, "6 are wrong: element [0, 0]"),
        (lambda x: by_loop(x).numpy(), "Expected a tensor, and got a NumPy array"),
        (lambda x: print(end=""), "Is a `return` missing?"),
        (lambda x: sys.exit(3), "raised SystemExit"),
        (lambda: 1, "has to take these arguments: `(x)`"),
        (tl.constant(1), "no brackets"),
        (None, "got None"),
    ],
)
def test_a_wrong_answer_is_told_what_is_wrong(answer, words):
    result = check(FLIP, answer)
    assert result.passed is False and not result
    assert words in str(result)
    assert "Not yet" in result._repr_html_()


def test_a_missing_gradient_is_given_its_true_cause():
    def unwatched(x):
        with tl.GradientTape() as tape:
            y = x * tl.sin(x)
        return tape.gradient(y, x)

    def through_numpy(x):
        with tl.GradientTape() as tape:
            tape.watch(x)
            y = tl.constant((x * tl.sin(x)).numpy())
        return tape.gradient(y, x)

    def unreturned(x):
        with tl.GradientTape() as tape:
            tape.watch(x)
            y = x * tl.sin(x)
        tape.gradient(y, x)

    wave = learn.exercise("slope-of-a-wave")
    assert "not watching" in str(wave.check(unwatched))
    for answer, cause in [(through_numpy, "through NumPy"), (unreturned, "`return` missing")]:
        assert cause in (text := str(wave.check(answer))) and "not watching" not in text


@pytest.mark.parametrize("forgotten", ["inner", "outer"])
def test_an_unwatching_tape_is_not_said_to_be_asked_too_late(forgotten):
    def answer(f, x):
        with tl.GradientTape() as outer:
            with tl.GradientTape() as inner:
                (outer if forgotten == "inner" else inner).watch(x)
                y = f(x)
            slope = inner.gradient(y, x)
        return outer.gradient(slope, x)

    text = str(learn.exercise("second-slope").check(answer))
    assert "not watching" in text and "inside the outer block" not in text


@pytest.mark.parametrize("id", ["roll-dice", "add-noise", "drop-at-random"])
def test_statistics_of_an_answer_are_not_passed_off_as_the_answer(id):
    found = learn.exercise(id)
    text = str(found.check(found._spec.mistakes[0].answer))
    assert text.startswith("Not yet") and "yours =" not in text and "expected =" not in text


def test_a_hooks_complaint_comes_without_its_own_expectation():
    result = str(learn.exercise("same-every-time").check(lambda count: tl.random.uniform([count])))
    assert "the next gave" in result and "expected =" not in result


def test_the_wrong_cells_are_marked_in_the_picture():
    result = check(FLIP, lambda x: tl.maximum(by_loop(x), 3))
    (x,), page = FLIP.make_cases()[2], result._repr_html_()
    panels = {"x ": x, "yours ": np.maximum(x.T, 3), "expected ": x.T}
    assert learn.draw(mark={"yours ": x.T < 3}, **panels)._repr_html_() in page


def test_a_result_of_any_kind_gets_a_verdict():
    class Awkward:
        def __eq__(self, other):
            raise RuntimeError("no comparing")

    oddities = [
        Awkward(),
        np.array([{}, []], object),
        iter([]),
        10**400,
        tl.constant("a"),
        b"a",
        {},
    ]
    for expected in (lambda x: 1.0, lambda x: (1, 2), lambda x: {2}, lambda x: x):
        for oddity in oddities:
            result = check(made_up(expected, tensors=False), lambda x, oddity=oddity: oddity)
            assert "Not yet" in str(result) and "Not yet" in result._repr_html_()


def test_a_known_mistake_is_named_however_it_is_written():
    assert "This is a reshape." in str(check(FLIP, lambda x: tl.constant(x, shape=x.shape[::-1])))
    assert "reshape" not in str(check(FLIP, lambda x: by_loop(x) * 2))


def test_the_smallest_case_with_something_in_it_is_shown():
    assert "shape (2, 3)" in str(check(FLIP, lambda x: x))
    assert "shape (0, 2)" in str(check(FLIP, lambda x: by_loop(x) if len(x) else x))


def test_an_error_comes_with_the_learners_line_and_what_they_printed():
    def answer(x):
        print("rows:", len(x))
        return x + tl.ones([7], tl.int32)

    text = str(check(FLIP, answer))
    assert "InvalidArgumentError" in text
    assert "in answer: return x + tl.ones([7], tl.int32)" in text
    assert "rows: 2" in text and "rows: 4" not in text


def test_an_interrupt_reaches_the_learner():
    def answer(x):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        check(FLIP, answer)


def test_an_attempt_beside_the_leftover_dots_is_judged():
    def answered_above(x):  # noqa: RET503
        return x
        ...  # noqa: PIE790

    def unreturned(x):
        by_loop(x)
        ...  # noqa: PIE790

    def right(x):  # noqa: RET503
        return by_loop(x)
        ...  # noqa: PIE790

    assert "The shape is (2, 3)" in str(check(FLIP, answered_above))
    assert "`return` missing" in str(check(FLIP, unreturned))
    assert check(FLIP, right).passed


@pytest.mark.parametrize("saved", [True, False], ids=["from a file", "with no source"])
@pytest.mark.parametrize(
    ("body", "blank"),
    [
        *((body, True) for body in ["...", "pass", "# To do.\n ...", "'Words.'", "'Words.'\n ..."]),
        *((body, False) for body in ["return 0", "return x", "return 'Words.'", "y = 1\n ..."]),
        ("while True: pass", False),
    ],
)
def test_a_blank_is_recognised(body, blank, saved, tmp_path):
    source, path = f"def answer(x):\n {body}\n", tmp_path / "answer.py"
    if saved:
        path.write_text(source)
    exec(compile(source, str(path), "exec"), names := {})
    assert is_blank(names["answer"]) is is_blank(njit(names["answer"])) is blank


def test_text_from_an_answer_stays_text():
    def raising(x):
        print("<script>")
        raise ValueError("`<script>`")

    for answer in (raising, lambda x: "<script>", lambda x: tl.constant([["<script>"]])):
        page = unquote(check(FLIP, answer)._repr_html_())
        assert "<script" not in page and "&lt;script" in page


renamed = tl.transpose


def through_a_helper(x):
    return renamed(x)


@njit
def compiled_flip(values):
    return values.T


@pytest.mark.parametrize(
    "answer",
    [
        tl.transpose,
        functools.partial(tl.transpose, perm=[1, 0]),
        lambda x: through_a_helper(x),
        lambda x: getattr(tl, "trans" + "pose")(x),
        lambda x: next(map(tl.transpose, [x])),
        lambda x: tl.constant(x.numpy().T),
        lambda x: tl.constant(x.numpy().transpose()),
        lambda x: tl.constant(np.transpose(x.numpy())),
        lambda x: tl.constant(swapaxes(x.numpy(), 0, 1)),
        lambda x: tl.constant(np.einsum("ij->ji", x.numpy())),
        lambda x: tl.constant(compiled_flip(x.numpy())),
    ],
)
def test_a_forbidden_op_is_caught_however_it_is_reached(answer):
    assert "off limits" in str(check(FLIP, answer))


@pytest.mark.parametrize(
    "answer",
    [
        lambda x: x * 2,
        lambda x: 2 * x,
        lambda x: operator.mul(x, 2),
        lambda x: tl.math.multiply(x, 2),
        lambda x: tl.constant(np.multiply(x.numpy(), 2)),
    ],
)
def test_an_operator_counts_as_its_op(answer):
    double = made_up(lambda x: x * 2, forbidden=("multiply",))
    assert "off limits" in str(check(double, answer))
    assert check(double, lambda x: x + x + 0 * 3).passed


def test_numpys_matrix_operator_builtins_and_scipy_can_be_forbidden():
    from scipy.linalg import fiedler

    gram = made_up(lambda x: x @ x.T, tensors=False, forbidden=("matmul", "builtins.sum", "scipy"))

    def honest(x):
        return (x[:, None] * x).sum(axis=2, dtype=np.int32)

    assert check(gram, honest).passed
    assert "the operator @" in str(check(gram, lambda x: x @ x.T))
    assert "Python's sum" in str(check(gram, lambda x: honest(x) + sum([0])))
    assert "SciPy" in str(check(gram, lambda x: (fiedler([1]), honest(x))[1]))


def test_what_an_allowed_op_uses_inside_is_not_held_against_the_learner():
    spec = made_up(lambda x: np.eye(len(x), dtype=np.float32), forbidden=("range", "reshape"))
    assert check(spec, lambda x: tl.eye(len(x))).passed
    assert learn.exercise("count-elements").check(lambda x: tl.reduce_prod(tl.shape(x))).passed
    assert sys.getprofile() is None


def test_a_kernel_is_required_and_may_not_stray_or_cheat():
    spec = made_up(lambda x: int(x.sum()), kernel="njit", forbidden=("reduce_sum",))

    def total(x):
        result = 0
        for value in x.flat:
            result += value
        return result

    @njit
    def straying(x):
        x[len(x), 0] = 1
        return 0

    assert "`@njit`" in str(check(spec, total))
    assert check(spec, njit(total)).passed
    assert "NumPy's sum" in str(check(spec, njit(lambda x: x.sum())))
    assert "IndexError" in (text := str(check(spec, straying))) and "x[len(x), 0] = 1" in text


def test_a_launch_hook_runs_the_answer_and_reports_problems():
    def launch(answer, x):
        out = np.zeros_like(x)
        if answer(x, out):
            raise Problem("Two threads met.")
        return out

    spec = made_up(lambda x: -x, lambda x, out: None, launch=launch, tensors=False)
    assert check(spec, lambda x, out: np.copyto(out, -x)).passed
    assert "Two threads met." in str(check(spec, lambda x, out: True))


def test_an_answer_that_changes_its_input_changes_nothing_else():
    shared = np.arange(3)
    spec = made_up(lambda x: x + 1, cases=lambda make: [shared] * 3, tensors=False)
    assert check(spec, lambda x: np.add(x, 1, out=x)).passed
    assert shared.tolist() == [0, 1, 2]


def test_checking_leaves_every_random_stream_where_it_was():
    def draws(between):
        tl.random.set_seed(1), np.random.seed(1), random.seed(1)
        tl.random.uniform([1], seed=2), tl.random.uniform([1])
        between()
        ours = tl.random.uniform([], seed=2), tl.random.uniform([])
        return [*map(float, ours), np.random.rand(), random.random()]

    def answer(x):
        tl.random.uniform([1], seed=2), tl.random.set_seed(9), np.random.rand(), random.random()
        return x

    assert draws(lambda: check(FLIP, answer)) == draws(lambda: None)


def test_checking_works_inside_a_graph_and_leaves_it_alone():
    with tl.Graph().as_default() as graph:
        assert check(FLIP, by_loop).passed
        assert graph.get_operations() == []
        assert tl.constant(1).graph is graph


def sparse(indices, values):
    return tl.SparseTensor(indices, values, [2, 2])


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: (sparse([[0, 1]], [5]), sparse([[1, 0]], [5])), "In `.indices`"),
        (lambda: (sparse([[0, 1]], [4]), sparse([[0, 1]], [5])), "In `.values`"),
        (lambda: (tl.eye(2), sparse([[0, 1]], [5])), "Expected a SparseTensor"),
        (
            lambda: (tl.ragged.constant([[1], [2, 3]]), tl.ragged.constant([[1, 2], [3]])),
            "row_splits",
        ),
        (lambda: ((1, tl.constant([2])), (1, np.int32([3]))), "In item [1]"),
        (lambda: ([1], [1, 2]), "length 1"),
        (lambda: ({"a": 1}, {"b": 1}), "The keys"),
        (lambda: (1, True), "True or False"),
        (lambda: (2.0, 2), "a whole number"),
        (lambda: (float("nan"), 1.0), "The value is nan"),
        (lambda: (tl.constant(1.0), np.ones(2, np.float32)), "The shape is ()"),
    ],
)
def test_results_of_every_kind_are_compared(make, words):
    got, expected = make()
    assert words in difference(got, expected, 1e-5, True).message
    assert difference(expected, expected, 1e-5, False) is None


def test_plain_results_may_come_in_any_honest_form():
    forms = [(tl.constant(3), 3), (np.int64(3), 3), (3, 3.0), (tl.TensorShape([2, 3]), (2, 3))]
    for got, expected in [*forms, ([2, 3], (2, 3)), (tl.constant([2, 3]), [2, 3])]:
        assert difference(got, expected, 0, True) is None


def test_hints_come_one_at_a_time_and_the_solution_runs_as_shown():
    found = learn.exercise("brighten")
    assert {str(found.hint())[:6], str(found.hint())[:6]} == {"Hint 1", "Hint 2"}
    assert "clip_by_value" in str(found.hint(2))
    with pytest.raises(ValueError, match="no hint 3"):
        found.hint(3)
    _, code, explanation = str(found.solution()).split("\n\n")
    exec(code, names := {"tl": tl})
    assert found.check(names["brighten"]).passed and explanation.startswith("Widen")
    assert "passed   1  brighten" in repr(learn.exercises(1))


def test_an_unknown_id_gets_a_suggestion():
    with pytest.raises(ValueError, match="Did you mean 'brighten'"):
        learn.exercise("brigten")
    with pytest.raises(ValueError, match="no chapter 99"):
        learn.exercises(99)


def test_one_exercise_loads_one_chapter_and_none_loads_cuda():
    script = """
import sys
from tensorlab import learn
learn.exercise("countdown")
print([name[-2:] for name in sys.modules if "exercises.chapter" in name])
learn.exercises()
print("numba.cuda" in sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.split() == ["['02']", "False"]
