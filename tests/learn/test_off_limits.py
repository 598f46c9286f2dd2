"""The checker knows which op an answer called, even among ops that one factory made."""

import pytest

import tensorlab as tl
from tensorlab._learn.exercises.off_limits import Uses
from tests.learn.pasted import run_cell

MADE_ALIKE = ["square", "sqrt", "exp", "math.log", "sin", "cos", "tanh", "sigmoid", "nn.relu"]


def used(banned, expression):
    uses = Uses((banned,))
    uses.watching(run_cell(f"import tensorlab as tl\nf = lambda x: {expression}")["f"])(
        tl.ones([2, 2])
    )
    return uses.used


@pytest.mark.parametrize("banned", MADE_ALIKE)
def test_banning_one_elementwise_op_bans_no_other(banned):
    assert [name for name in MADE_ALIKE if used(banned, f"tl.{name}(x)")] == [banned]


OPERATORS = {
    "add": "x + x",
    "subtract": "1 - x",
    "multiply": "x * 2",
    "divide": "x / x",
    "matmul": "x @ x",
    "negative": "-x",
    "abs": "abs(x)",
    "equal": "x == x",
    "less": "x < x",
}


@pytest.mark.parametrize("banned", OPERATORS)
def test_banning_an_op_bans_its_operator_and_no_other(banned):
    assert [name for name, expression in OPERATORS.items() if used(banned, expression)] == [banned]


def test_an_op_is_noticed_however_often_it_has_been_called_alike():
    for _ in range(4):
        assert used("transpose", "tl.transpose(x)") == "tl.transpose"
        tl.transpose(tl.ones([2, 2]))
