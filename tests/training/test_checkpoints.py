"""Checkpoints are whole, safe to open, and stay readable. ``checkpoints/N`` holds format N."""

import gc
import io
import json
import os
import pickle
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

import tensorlab as tl
import tensorlab.compat.v1 as tf
from tensorlab._function.module import WATCHERS
from tensorlab._training.archive import FORMAT, HEADER

STORED = sorted(Path(__file__).with_name("checkpoints").iterdir())
NUMBERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "bool"]
NUMBERS += ["float16", "float32", "float64", "complex64", "complex128"]
WORDS = [[b"", b"a\0"], ["猫".encode(), b"\xff"]]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Lazy(tl.Module):
    def __call__(self, x):
        if not hasattr(self, "w"):
            self.w = tl.Variable([1.0, 2.0])
        return self.w * x


def step(model, optimizer):
    with tl.GradientTape() as tape:
        loss = tl.reduce_sum(model(3.0) ** 2)
    optimizer.apply_gradients([(tape.gradient(loss, model.w), model.w)])


def sample(trained):
    """One of each kind, with values or blank. Change none: the stored files are compared with it."""
    model, optimizer = Lazy(), tl.optimizers.Adam(0.5 if trained else 0.1)
    numbers = {name: tl.Variable(np.array([[trained, 0]], name)) for name in NUMBERS}
    if trained:
        step(model, optimizer)
    return tl.train.Checkpoint(
        model=model,
        optimizer=optimizer,
        numbers=numbers,
        others={"a/b": [numbers["int8"], tl.Variable(WORDS if trained else [["", ""]] * 2)]},
        generator=tl.random.Generator.from_seed(7 * trained),
    )


def old_model():
    w = tf.Variable([1.0, 2.0], name="layer/w")
    train = tf.train.AdamOptimizer(0.5).minimize(w * w, tf.train.get_or_create_global_step())
    return w, train


def test_the_format_of_today_is_stored():
    assert str(FORMAT) in [folder.name for folder in STORED]


@pytest.mark.parametrize("folder", [*STORED, None], ids=lambda each: getattr(each, "name", "new"))
def test_training_goes_on_from_a_stored_checkpoint(folder):
    original, restored = sample(True), sample(False)
    path = tl.train.latest_checkpoint(folder) if folder else original.save("new")
    status = restored.restore(path)
    for each in (original, restored):
        step(each.model, each.optimizer)
    status.assert_consumed()
    np.testing.assert_allclose(restored.model.w, original.model.w, rtol=1e-6)
    for name in NUMBERS:
        np.testing.assert_array_equal(restored.numbers[name], np.array([[1, 0]], name), strict=True)
    assert restored.others["a/b"][1].numpy().tolist() == WORDS
    assert restored.generator.state.numpy().tolist() == original.generator.state.numpy().tolist()


@pytest.mark.parametrize("folder", STORED, ids=lambda each: each.name)
def test_a_session_goes_on_from_a_stored_checkpoint(folder):
    with tf.Graph().as_default() as graph, tf.Session() as fresh, tf.Session() as restored:
        (w, train), saver, start = old_model(), tf.train.Saver(), tf.global_variables_initializer()
        graph.finalize()
        fresh.run(start)
        fresh.run(train)
        saver.restore(restored, tf.train.latest_checkpoint(folder, "sessions"))
        for session in (fresh, restored):
            session.run(train)
        np.testing.assert_allclose(restored.run(w), fresh.run(w), rtol=1e-6)
        assert restored.run(tf.train.get_global_step()) == 2


def test_numpy_opens_it_without_pickles():
    with np.load(sample(True).write("all") + ".npz", allow_pickle=False) as file:
        arrays = dict(file)
    assert arrays["numbers/float16"].tolist() == [[1, 0]]
    assert json.loads(arrays[HEADER].tobytes())["format"] == FORMAT


def test_late_variables_are_restored_once_in_a_trace():
    original, restored = sample(True), sample(False)
    restored.restore(original.save("saved"))
    traced = tl.function(lambda: step(restored.model, restored.optimizer))
    for _ in range(2):
        step(original.model, original.optimizer)
        traced()
    np.testing.assert_allclose(restored.model.w, original.model.w, rtol=1e-5)


def test_a_root_gains_its_variables_later_and_is_not_kept_alive():
    original, model, before = Lazy(), Lazy(), set(WATCHERS)
    original(1.0), original.w.assign([5.0, 6.0])
    original.more = [tl.Variable(7), tl.Variable(8)]
    model.more = mine = []
    tl.train.Checkpoint(model).restore(tl.train.Checkpoint(original).save("saved"))
    model.more += [tl.Variable(0)]
    assert model(1.0).numpy().tolist() == [5, 6] and int(mine[0]) == 7
    assert type(pickle.loads(pickle.dumps(model.more))) is list
    del model
    gc.collect()
    assert set(WATCHERS) <= before


@pytest.mark.parametrize("where", ["numpy.lib.format.write_array", "os.fsync"])
def test_an_interrupted_save_leaves_the_last_whole(where, monkeypatch):
    w = tl.Variable(1.0)
    manager = tl.train.CheckpointManager(tl.train.Checkpoint(w=w), ".", 1)
    manager.save(1)
    before = {name: Path(name).read_bytes() for name in os.listdir()}

    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    w.assign(2.0)
    monkeypatch.setattr(where, interrupt)
    for number in (1, 2):
        with pytest.raises(KeyboardInterrupt):
            manager.save(number)
    assert {name: Path(name).read_bytes() for name in os.listdir()} == before
    assert int(manager.checkpoint.save_counter) == 1


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


def rewritten(save=np.savez, header=(), **changes):
    def spoil(path):
        with np.load(path) as file:
            arrays = dict(file) | changes
        text = json.dumps(json.loads(arrays[HEADER].tobytes()) | dict(header))
        arrays[HEADER] = np.frombuffer(text.encode(), np.uint8)
        save(path, **{name: array for name, array in arrays.items() if array is not None})

    return spoil


def claim_a_petabyte(path):
    entry, layout = io.BytesIO(), {"descr": "<f4", "fortran_order": False, "shape": (2**48,)}
    np.lib.format.write_array_header_1_0(entry, layout)
    with zipfile.ZipFile(path, "a") as file:
        file.writestr("huge.npy", entry.getvalue())


def flip_a_value(path):
    path.write_bytes(path.read_bytes().replace(np.float32(2.5).tobytes(), np.float32(3).tobytes()))


SPOILT = {
    "shape": (rewritten(b=np.zeros(2, "f")), r"'b' with shape \(2,\)"),
    "dtype": (rewritten(b=np.float64(1)), "dtype float64"),
    "missing": (rewritten(b=None), "'b' not found"),
    "newer": (rewritten(header={"format": FORMAT + 1}), "Upgrade tensorlab"),
    "pickle": (rewritten(b=np.array(Trap())), "pickles are never loaded"),
    "compressed": (rewritten(np.savez_compressed), "compressed"),
    "lengths": (rewritten(header={"strings": {"b": {"shape": [1], "lengths": [9]}}}), "lengths"),
    "header": (rewritten(header={"aliases": 3}), "damaged"),
    "huge": (claim_a_petabyte, "damaged"),
    "cut short": (lambda path: path.write_bytes(path.read_bytes()[:-30]), "damaged"),
    "flipped": (flip_a_value, "CRC"),
    "foreign": (lambda path: np.savez(path, a=np.float32(1)), "no header"),
    "TensorFlow's": (lambda path: path.rename("saved.index"), "TensorFlow's own"),
}


@pytest.mark.parametrize("api", ["Checkpoint", "Saver"])
@pytest.mark.parametrize("fault", SPOILT)
def test_a_bad_file_is_refused_and_changes_nothing(fault, api):
    spoil, message = SPOILT[fault]
    spoil(Path(tl.train.Checkpoint(a=tl.Variable(1.5), b=tl.Variable(2.5)).write("saved") + ".npz"))
    refused = pytest.raises((tl.errors.OpError, ValueError), match=message)
    if api == "Checkpoint":
        a, b = tl.Variable(0.0), tl.Variable(0.0)
        with refused:
            tl.train.Checkpoint(a=a, b=b).restore("saved")
        assert float(a) == float(b) == 0
    else:
        with tf.Graph().as_default(), tf.Session() as session:
            both = [tf.Variable(0.0, name=name) for name in "ab"]
            session.run(tf.global_variables_initializer())
            with refused:
                tf.train.Saver().restore(session, "saved")
            assert session.run(both) == [0, 0]
    assert not os.path.exists("sprung")


def test_a_manager_deletes_nothing_outside_its_folder():
    checkpoint = tl.train.Checkpoint(w=tl.Variable(1))
    checkpoint.write("precious")
    checkpoint.save("runs/ckpt")
    with open("runs/checkpoint", "a") as file:
        file.write('all_model_checkpoint_paths: "../precious"\n')
    tl.train.CheckpointManager(checkpoint, "runs", 1).save()
    assert sorted(map(str, Path().rglob("*.npz"))) == ["precious.npz", "runs/ckpt-2.npz"]


def test_a_folder_can_be_moved(tmp_path):
    tl.train.Checkpoint(w=tl.Variable(1)).save(tmp_path / "old" / "deep" / 'a "猫" \\')
    shutil.move("old/deep", "new")
    assert tl.train.latest_checkpoint("new") == 'new/a "猫" \\-1'


def test_a_checkpoint_from_before_the_first_step_restores_after_it():
    model, optimizer = Lazy(), tl.optimizers.Adam()
    model(1.0)
    checkpoint = tl.train.Checkpoint(model=model, optimizer=optimizer)
    path = checkpoint.save("start")
    step(model, optimizer)
    checkpoint.restore(path)
    assert model.w.numpy().tolist() == [1, 2] and int(optimizer.iterations) == 0


def test_a_checkpoint_in_a_graph_points_to_saver():
    with tl.Graph().as_default(), pytest.raises(NotImplementedError, match="Saver"):
        tl.train.Checkpoint(w=tl.Variable(1)).save("saved")
