"""Every small change to a solution must fail, unless it is listed here as just as right."""

import ast
import copy

import pytest

from tensorlab import learn
from tensorlab._learn.exercises import answers, judging
from tensorlab._learn.exercises.catalogue import solution_source
from tensorlab._learn.exercises.comparing import difference
from tensorlab._learn.exercises.running import run

OPERATORS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add],
    ast.Div: [ast.Mult],
    ast.FloorDiv: [ast.Mod],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.LShift: [ast.RShift],
    ast.RShift: [ast.LShift],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq, ast.GtE],
    ast.NotIn: [ast.In],
}
OPPOSITES = [("min", "max"), ("sin", "cos"), ("reduce_sum", "reduce_mean"), ("x", "y")]
OPPOSITES += [("ones_like", "zeros_like"), ("zeros_like", "empty_like"), ("zeros", "ones")]
NAMES = dict(OPPOSITES) | {second: first for first, second in OPPOSITES[:4]}

# For each exercise, the changes that leave a right answer.
EQUIVALENT = {
    "to-unit-range": ["return pixels / 255"],
    "chessboard": ["return (i - j) % 2"],
    "linspace-kernel": ["for i in range(0, points - 1):", "for i in range(1, points - 0):"],
    "add-noise": ["return x - tl.random.normal(x.shape, stddev=stddev)"],
    "same-every-time": ["tl.random.set_seed(1233)", "tl.random.set_seed(1235)"],
    "drop-at-random": ["keep = tl.random.uniform(x.shape) > rate"],
    "fisher-yates": ["no items = list(items)", "items = items"],
    "shuffle-kernel": ["for i in range(out.size - 0):"],
    "gather-kernel": ["out[n, i, j] = tables[n, indices[-1, i], j]"],
    "centre-channels": ["return images - tl.reduce_mean(images, axis=[2, 1], keepdims=True)"],
    "broadcast-shape": [
        "b, a = ((1,) * (rank - len(a)) + a, (1,) * (rank - len(b)) + b)",
        "a, b = ((1,) * (rank - len(b)) + b, (1,) * (rank - len(a)) + a)",
        "return tuple((y if x == 1 else x for y, x in zip(a, b)))",
    ],
    "fit-parabola": ["return tl.linalg.solve(left, right)[:, -1]"],
    "reverse-in-place": ["copy = cuda.shared.array(9, x.dtype)"],
    "block-maxima": ["best = cuda.shared.array(5, x.dtype)"],
    "ragged-edge-transpose": [
        "tile = cuda.shared.array((5, 4), x.dtype)",
        "tile = cuda.shared.array((4, 5), x.dtype)",
        "j, i = (cuda.threadIdx.y, cuda.threadIdx.x)",
        "i, j = (cuda.threadIdx.x, cuda.threadIdx.y)",
    ],
    "nodes-that-run": ["if True:"],
    "row-splits": ["return tl.concat([[0], tl.cumsum(lengths)], -1)"],
    "matcher-accuracy": [
        "return tl.reduce_mean(tl.cast((scores > 0) == (labels >= 1), tl.float32))"
    ],
    "weighted-tower-loss": ["sums = [mean * count for count, mean in zip(means, counts)]"],
    "pool-by-reshape": ["return tl.reduce_max(blocks, axis=[3, 1])"],
    "filter-gradient": ["return tl.squeeze(found, [3, 0])"],
    "count-traces": [
        "return len({(x.dtype, tuple(x.shape)) for x in tensors})",
        "return len({(x.shape, x.dtype) for x in tensors})",
    ],
    "traced-gcd": [
        f"a, b = tl.while_loop(lambda a, b: {test}, lambda a, b: (b, a % b), {rest})"
        for test, rest in [
            ("b", "(a, b), maximum_iterations=50"),
            ("tl.not_equal(b, 0)", "(b, a), maximum_iterations=50"),
            ("tl.not_equal(b, 0)", "(a, b), maximum_iterations=49"),
            ("tl.not_equal(b, 0)", "(a, b), maximum_iterations=51"),
            ("tl.not_equal(b, 0)", "(a, b)"),
        ]
    ],
    "tower-gradients": ["loss = tl.reduce_sum(shard * w, 1) ** 2"],
}


def changed(node, **fields):
    twin = copy.copy(node)
    vars(twin).update(fields)
    return twin


def variants(node):
    """What a slip of the hand or of the mind could put in this node's place."""
    match node:
        case ast.Constant(bool()):
            yield ast.Constant(not node.value)
        case ast.Constant(int() | float()):
            yield from (ast.Constant(node.value + 1), ast.Constant(node.value - 1))
        case ast.BinOp() | ast.AugAssign() | ast.BoolOp():
            yield from (changed(node, op=op()) for op in OPERATORS[type(node.op)])
        case ast.Compare(ops=[op]):
            yield from (changed(node, ops=[other()]) for other in OPERATORS[type(op)])
        case ast.UnaryOp():
            yield node.operand
        case ast.Name(id="min" | "max"):
            yield changed(node, id=NAMES[node.id])
        case ast.Attribute() if node.attr in NAMES:
            yield changed(node, attr=NAMES[node.attr])
        case ast.Tuple([first, second]) | ast.List([first, second]):
            yield changed(node, elts=[second, first])
        case ast.Call():
            yield from node.args[:1]
            for keyword in node.keywords:
                yield changed(node, keywords=[k for k in node.keywords if k is not keyword])
        case ast.If():
            yield changed(node, test=ast.Constant(True))
    if isinstance(node, ast.Expr | ast.AugAssign | ast.Assign):
        yield ast.Pass()


def replaced(tree, old, new):
    return copy.deepcopy(tree, {id(old): new})


def first_line(node):
    return ast.unparse(node).partition("\n")[0]


def mutants(spec):
    (tree,) = ast.parse(solution_source(spec).replace(", strict=True", "")).body
    tree.decorator_list = []
    for statement in tree.body:
        for node in ast.walk(statement):
            for variant in variants(node):
                source = ast.unparse(replaced(tree, node, variant))
                pairs = zip(ast.unparse(tree).splitlines(), source.splitlines(), strict=True)
                if line := next((new.strip() for old, new in pairs if old != new), None):
                    names = spec.solution.__globals__ | {"__name__": "mutant"}
                    exec(source, names)
                    yield f"no {first_line(node)}" if line == "pass" else line, names[tree.name]


def passes(spec, mutant):
    """Most fail on the first case, and a whole check of each would take minutes."""
    answer = answers.CudaKernel(mutant) if spec.kernel == "cuda.jit" else mutant
    for case in spec.make_cases():
        value, error, _ = run(spec, answer, case)
        if error or difference(value, spec.expected(*case), spec.tolerance, spec.tensors):
            return False
    return judging.judge(spec, answer).passed


@pytest.mark.parametrize("exercise", learn.exercises(), ids=lambda each: each.id)
def test_only_a_mutant_that_is_still_right_passes(exercise):
    spec, made = exercise._spec, list(mutants(exercise._spec))
    assert made and passes(spec, spec.solution)
    survivors = {line for line, mutant in made if passes(spec, mutant)}
    assert survivors == set(EQUIVALENT.get(spec.id, []))
