"""tensorlab run: a script sees what it would under Python, and our modules for TensorFlow's."""

import subprocess
import sys
from textwrap import dedent

import pytest

from tensorlab._cli.main import main

OURS = [sys.executable, "-m", "tensorlab", "run"]


@pytest.fixture
def run(tmp_path):
    (tmp_path / "code").mkdir()

    def run(source, *arguments, command=OURS):
        (tmp_path / "code" / "script.py").write_text(dedent(source), encoding="utf-8")
        line = [*command, "code/script.py", *arguments]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    "ending", ["sys.exit(3)", "sys.exit('why')", "beside.fail()", "open('absent')", "print 'old'"]
)
def test_arguments_status_and_tracebacks_are_as_under_python(run, tmp_path, ending):
    (tmp_path / "code" / "beside.py").write_text("def fail():\n    return 1 / 0\n")
    source = f"""
        import atexit, pickle, sys
        import beside
        class Mine: pass
        atexit.register(lambda: print(pickle.dumps(Mine())))
        print(__name__, __file__, sys.argv, sys.path[0])
        {ending}
    """
    arguments = ["--v1", "-h", "--", "two words", "--version"]
    ours, pythons = run(source, *arguments), run(source, *arguments, command=[sys.executable])
    assert ours.returncode == pythons.returncode != 0
    assert (ours.stdout, ours.stderr) == (pythons.stdout, pythons.stderr)


def test_todays_script(run):
    done = run("""
        import tensorflow as tf
        import tensorflow.compat.v1 as old
        import tensorflow.compat.v2 as new
        import tensorflow.math
        from tensorflow import linalg, constant
        from tensorflow.sparse import to_dense
        import tensorlab as tl
        assert tf.__version__ == tf.version.VERSION == old.__version__ == "2.22.0" != tl.__version__
        assert tf.Tensor is new.Tensor is tl.Tensor and linalg.inv is tl.linalg.inv
        assert tf.compat.v1 is old and old.Session is tl.compat.v1.Session and "matmul" in dir(tf)
        tf.add = None
        print(tl.add(constant(2), 3).numpy())
    """)
    assert (done.returncode, done.stdout, done.stderr) == (0, "5\n", "")


def test_an_old_script(run):
    source = """
        from tensorflow import *
        import tensorflow as tf
        import tensorflow.examples.tutorials.mnist.input_data as reader
        from tensorflow.examples.tutorials.mnist import input_data
        from tensorflow.python.framework import dtypes, ops
        from tensorflow.python.ops import array_ops, nn_ops
        assert tf.__version__ == tf.VERSION == "1.15.5" and reader is input_data
        assert tf.compat.v1.Session is Session and nn_ops.relu is tf.nn.relu
        assert input_data.read_data_sets("", fake_data=True).train.num_examples == 10000
        ops.reset_default_graph()
        x = array_ops.placeholder(dtypes.float32, [None])
        del print  # The star brought tf.print.
        print(x.shape, tf.Session().run(tf.mul(x, x), {x: [3]}))
    """
    done = run(source, command=[*OURS, "--v1"])
    assert (done.returncode, done.stdout, done.stderr) == (0, "(?,) [9.]\n", "")


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("import tensorflow as tf; tf.placeholder(tf.float32)", 1),
        ("import tensorflow as tf; tf.reduce_sum([1], reduction_indices=0); tf.Session()", 1),
        ("import tensorflow.compat.v1 as tf; tf.placeholder(tf.float32)", 1),
        ("import numpy as np, tensorflow as tf; tf.nn.no_such_op(np.log); tf.no_op()", 0),
        ("import tensorflow as tf; tf.train.AdamOptimizer()", 1),
    ],
)
def test_only_an_old_script_is_told_to_add_the_flag(run, source, told):
    done = run(source)
    assert done.returncode == 1 and done.stderr.count("add --v1") == told
    assert "_stand_ins" not in done.stderr


@pytest.mark.parametrize("flags", [[], ["--v1"]])
def test_what_is_out_of_scope_says_so_in_one_line(run, flags):
    statements = [
        "import tensorflow.keras",
        "from tensorflow import keras",
        "from tensorflow.keras.layers import Dense",
        "from tensorflow.contrib import rnn",
        "import tensorflow.contrib.slim as slim",
        "from tensorflow.python.client import timeline",
        "import tensorflow as tf; tf.test.TestCase",
        "from tensorflow.python.ops import rnn_cell",
        "import tensorflow as tf; tf.data.Dataset",
        "from torchtext.datasets import AG_NEWS",
        "import torchtext.experimental",
    ]
    source = f"""
        for statement in {statements}:
            try:
                exec(statement)
            except (ImportError, AttributeError) as error:
                print(error)
        from tensorflow.keras import layers
    """
    done = run(source, command=[*OURS, *flags])
    lines = done.stdout.splitlines()
    assert len(lines) == len(statements) and all("scope" in line for line in lines), lines
    assert done.returncode == 1 and done.stderr.count("File ") == 1
    assert done.stderr.splitlines()[-1] == f"ImportError: {lines[0]}"


@pytest.mark.parametrize(("flags", "gpus"), [([], 0), (["--v1"], 1)])
def test_the_lines_that_look_for_a_gpu(run, monkeypatch, flags, gpus):
    monkeypatch.setenv("NUMBA_ENABLE_CUDASIM", str(gpus))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    source = """
        import tensorflow as tf
        from tensorflow.python.client import device_lib
        tf.get_logger().setLevel("ERROR")
        for gpu in tf.config.experimental.list_physical_devices("GPU"):
            tf.config.experimental.set_memory_growth(gpu, True)
        print(tf.test.is_gpu_available(), tf.compat.v1.test.gpu_device_name() or None)
        print(*[device.name for device in device_lib.list_local_devices()])
    """
    done = run(source, command=[*OURS, *flags])
    expected = (
        "True /device:GPU:0 /device:CPU:0 /device:GPU:0" if gpus else "False None /device:CPU:0"
    )
    assert done.stdout.split() == expected.split(), done.stderr


def test_torchtexts_imports(run):
    done = run("""
        import sys
        import torchtext.vocab
        from torchtext import data
        from torchtext.data.utils import get_tokenizer
        from torchtext.legacy import datasets
        from torchtext.legacy.data import Field
        from torchtext.legacy.data.iterator import BucketIterator
        from torchtext.data.batch import Batch
        from tensorlab.compat import torchtext as ours
        assert Field is data.Field is torchtext.legacy.data.Field is ours.data.Field
        assert datasets.IMDB is ours.datasets.IMDB and torchtext.vocab.GloVe is ours.vocab.GloVe
        print(torchtext.__version__, list(data.batch("abc", 2)))
    """)
    assert (done.stdout, done.stderr) == ("0.6.0 [['a', 'b'], ['c']]\n", "")


def test_the_stand_ins_stay_in_their_process(run):
    done = run("""
        import subprocess, sys, tensorflow
        code = "import importlib.util as u; print(getattr(u.find_spec('tensorflow'), 'origin', 'x'))"
        assert subprocess.check_output([sys.executable, "-c", code]).strip() != b"None"
        assert tensorflow.__spec__.origin is None
    """)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(("name", "words"), [("absent.py", "absent.py"), ("a.ipynb", "nbconvert")])
def test_what_cannot_be_run(capsys, name, words):
    assert main(["run", name]) == 1
    assert words in capsys.readouterr().err


def test_a_script_is_needed(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["run", "--v1"])
    assert "needs a SCRIPT" in capsys.readouterr().err
