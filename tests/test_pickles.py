"""What a release saved opens whole in every later one. ``pickles/N`` holds files in format N."""

import io
import pickle
from pathlib import Path

import numpy as np
import pytest

import tensorlab as tl
from tensorlab import text

SAVED = sorted(Path(__file__).with_name("pickles").glob("*/*.pickle"))
NUMBERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
NUMBERS += ["float16", "float32", "float64", "complex64", "complex128"]


def samples(folder):
    """One of each kind. Change none: the saved files are compared with these."""
    (folder / "vectors.txt").write_text("cat 1 2\nsat 3 4\n")
    vectors = text.Vectors("vectors.txt", str(folder))
    words, label, key = text.Field(lower=True, batch_first=True), text.LabelField(), text.RawField()
    fields = [("words", words), ("label", label), ("key", key)]
    rows = [("The cat sat", "yes", 7), ("the 猫", "no", 8)]
    dataset = text.Dataset([text.Example.fromlist(row, fields) for row in rows], fields)
    words.build_vocab(dataset, vectors=vectors)
    label.build_vocab(dataset)
    return {
        "tensors": [
            *(tl.cast([[1, 2, 3], [4, 5, 6]], dtype) for dtype in NUMBERS),
            *map(tl.constant, [True, ["a", "猫"], np.zeros((0, 2), np.float32)]),
        ],
        "dtype_and_shapes": [tl.float16, tl.TensorShape([2, None]), tl.TensorShape(None)],
        "variable": tl.Variable([1.5, 2.5], trainable=False, name="weights"),
        "sparse": tl.SparseTensor([[2, 1], [0, 10**11]], [1.5, 2.5], [3, 10**12]),
        "ragged": tl.ragged.constant([[1, 2], [], [3]]),
        "vectors": vectors,
        "vocab": words.vocab,
        "field": words,
        "dataset": dataset,
        "batch": text.Batch(dataset.examples, dataset),
        "iterator": text.BucketIterator(dataset, 2, shuffle=False),
    }


def contents(value):
    """All that a user can see of a value, as plain data."""
    match value:
        case list() | tuple():
            parts = value
        case tl.Tensor():
            parts = [value.dtype, value.shape, str(np.asarray(value).tolist())]
        case tl.Variable():
            parts = [value.name, value.trainable, value.assign_add([1.0, 1.0]) + 0]
        case tl.SparseTensor():
            parts = [value.indices, value.dense_shape, tl.sparse.reorder(value).values]
        case tl.RaggedTensor():
            parts = [value.row_splits, value.to_tensor()]
        case text.Vectors():
            parts = [value.itos, value.vectors, value["sat"]]
        case text.Vocab():
            parts = [
                value.itos,
                sorted(value.freqs.items()),
                value.vectors,
                value.stoi["dog"],
                value.stoi["cat"],
            ]
        case text.Field():
            parts = [value.vocab, value.process([value.preprocess("THE dog"), ["cat"]])]
        case text.Dataset():
            parts = [list(value.words), value.fields["words"], text.Batch(value.examples, value)]
        case text.Batch():
            parts = [value.batch_size, value.words, value.label, value.key]
        case text.Iterator():
            parts = list(value)
        case _:
            return repr(value)
    return type(value).__name__, list(map(contents, parts))


class OnlyStableNames(pickle.Unpickler):
    def find_class(self, module, name):
        if module.startswith("tensorlab"):
            assert "._" not in f"{module}.{name}", f"{module}.{name} is private, and may move"
        return super().find_class(module, name)


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_saved_file_opens_whole(path, tmp_path):
    assert contents(pickle.loads(path.read_bytes())) == contents(samples(tmp_path)[path.stem])


@pytest.mark.parametrize("protocol", [2, pickle.HIGHEST_PROTOCOL])
def test_every_kind_has_a_file_and_names_only_what_is_public(protocol, tmp_path):
    kinds = samples(tmp_path)
    assert set(kinds) == {path.stem for path in SAVED}
    for value in kinds.values():
        loaded = OnlyStableNames(io.BytesIO(pickle.dumps(value, protocol))).load()
        assert contents(loaded) == contents(value)


@pytest.mark.parametrize("kind", ["variable", "sparse", "ragged", "vocab", "tensors"])
def test_a_later_releases_format_is_refused_with_the_way_out(kind, tmp_path):
    value = samples(tmp_path)[kind]
    make, arguments, (version, *parts), *_ = (
        value[0] if kind == "tensors" else value
    ).__reduce_ex__(2)
    with pytest.raises(ValueError, match=f"format {version + 1}.*Upgrade"):
        make(*arguments).__setstate__((version + 1, *parts))
