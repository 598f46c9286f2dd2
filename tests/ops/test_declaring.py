"""One declaration makes a whole elementwise op."""

import os
import subprocess
import sys

SCRIPT = """
import numpy as np
import tensorlab as tl
import tensorlab.compat.v1 as tf
from tensorlab import learn
from tensorlab._core.rules import FLOATS
from tensorlab._ops.elementwise import elementwise


@elementwise(FLOATS, lambda out, x, y: x / out, lambda out, x, y: y / out)
def hypot(x, y):
    return np.sqrt(x * x + y * y)


@elementwise(FLOATS, lambda out, x: 3 * x * x)
def cube(x):
    return x * x * x


for size in (3, 3000):  # The plain kernel, then the tuned one.
    x = np.linspace(1, 2, size, dtype=np.float32)
    np.testing.assert_allclose(cube(x), x**3, 1e-6)
    np.testing.assert_allclose(hypot(x, [[1.0], [2.0]]), np.hypot(x, [[1], [2]]), 1e-6)
with tl.device("GPU:0"):
    on_gpu = hypot(cube([2.0]), 6.0)
assert on_gpu.device.endswith("GPU:0") and on_gpu.numpy() == 10

x, y = tl.Variable([3.0, 3.0]), tl.Variable(4.0)
with tl.GradientTape() as outer:
    with tl.GradientTape() as tape:
        total = hypot(x, y) + cube(x)
    dx, dy = tape.gradient(total, [x, y])
np.testing.assert_allclose([*dx, dy], [27.6, 27.6, 1.6], 1e-6)
np.testing.assert_allclose(outer.gradient(dx, x), [18 + 16 / 125] * 2, 1e-6)

with tl.Graph().as_default(), tf.Session() as session:
    fed = tf.placeholder(tl.float32, [None])
    node = cube(fed)
    assert (node.name, node.shape.as_list()) == ("Cube:0", [None])
    assert np.ravel(session.run([node, *tf.gradients(node, fed)], {fed: [2]})).tolist() == [8, 12]

for device in ("cpu", "cuda"):
    text = str(learn.source(cube, device))
    assert "return x * x * x" in text and "out[i] = " in text, text
with learn.use_kernel(cube, lambda x, out: out.fill(7)):
    assert float(cube(2.0)) == 7
ours, known = (learn.explain(op, [1.0, 2.0], [[3.0], [4.0]]) for op in (hypot, tl.add))
assert str(ours).splitlines()[-1] == str(known).splitlines()[-1], (str(ours), str(known))

try:
    cube([1])
except tl.errors.InvalidArgumentError as error:
    print(error)
"""


def test_a_declaration_gives_values_gradients_graphs_source_and_explain(tmp_path):
    # In a process of its own, so that no other test meets the new ops.
    (script := tmp_path / "declaring.py").write_text(SCRIPT)
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    shown = subprocess.check_output([sys.executable, script], env=environment, text=True)
    assert shown.startswith("cube") and "int32" in shown
