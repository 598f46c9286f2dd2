"""Signatures, vocabularies, splits and batches, live against torchtext 0.6."""

import csv
import inspect
import json
import random
from collections import Counter
from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import torchtext
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tensorlab import text
from tests.recipes import recipe

theirs = SimpleNamespace(
    **{name: getattr(torchtext.data, name, None) for name in text.__all__}
    | {"Vocab": torchtext.vocab.Vocab, "Vectors": torchtext.vocab.Vectors}
)
# They download, cache to disk, or need NLTK.
LEFT_OUT = {"Dataset.download", "TabularDataset.download", "Vectors.cache", "Example.fromtree"}
# Their defaults are PyTorch's own objects.
OWN_DEFAULTS = {("Field", "dtype"), ("Vocab.set_vectors", "unk_init")}


def callables():
    for name in text.__all__:
        yield name
        for method, _ in inspect.getmembers(getattr(theirs, name), inspect.isroutine):
            if not method.startswith("_") and f"{name}.{method}" not in LEFT_OUT:
                yield f"{name}.{method}"


def arguments(module, name):
    found = module
    for part in name.split("."):
        found = getattr(found, part)
    return [
        (each.name, each.kind, None if (name, each.name) in OWN_DEFAULTS else each.default)
        for each in inspect.signature(found).parameters.values()
        if each.name != "encoding"
    ]


@pytest.mark.parametrize("name", list(callables()))
def test_signatures(name):
    assert arguments(text, name) == arguments(theirs, name)


@given(st.integers(0, 65_535), st.integers(0, 65_535))
def test_interleave_keys(a, b):
    assert text.interleave_keys(a, b) == theirs.interleave_keys(a, b)


def some(**options):
    """Any of these keyword arguments, each with one of its values."""
    return st.fixed_dictionaries({}, optional={k: st.sampled_from(v) for k, v in options.items()})


WORDS = ["a", "A", "b", "the", "The", "é", "好", "10", "9", "<pad>", "<s>", "z"]
FLAG = [False, True]
VOCAB_OPTIONS = {"max_size": [None, 0, 3], "min_freq": [0, 2, 3], "specials_first": FLAG}


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(WORDS), max_size=40),
    some(**VOCAB_OPTIONS, specials=[[], ["<s>", "<unk>"], ["a"]]),
)
def test_vocabularies(tokens, options):
    ours, other = (module.Vocab(Counter(tokens), **options) for module in (text, theirs))
    assert (ours.itos, ours.stoi, ours.freqs) == (other.itos, other.stoi, other.freqs)
    assert ours.unk_index == other.unk_index


def rows_from(seed, count):
    draw = random.Random(seed)

    def line():
        return " ".join(draw.choices(WORDS, k=draw.randint(1, 9)))

    return [[line(), line(), draw.choice("xyz"), str(draw.randrange(99)), n] for n in range(count)]


def dataset(module, rows, field_options=None, vocab_options=None):
    words, label = module.Field(**field_options or {}), module.LabelField()
    score = module.Field(sequential=False, use_vocab=False, dtype=torch.float32)
    fields = [("a", words), ("b", words), ("y", label), ("score", score), ("n", module.RawField())]
    data = module.Dataset([module.Example.fromlist(row, fields) for row in rows], fields)
    words.build_vocab(data, **vocab_options or {})
    label.build_vocab(data)
    return data


def plain(value):
    if isinstance(value, tuple | list):
        return [plain(each) for each in value]
    if hasattr(value, "__dlpack__"):
        tensor = torch.from_dlpack(value)
        return tensor.dtype, tuple(tensor.shape), tensor.tolist()
    return value


FIELD_OPTIONS = some(
    **dict.fromkeys(
        ["lower", "include_lengths", "batch_first", "pad_first", "truncate_first"], FLAG
    ),
    init_token=["<s>"],
    eos_token=["</s>"],
    fix_length=[3, 12],
    dtype=[torch.int32, torch.float64, torch.uint8],
    tokenize=[list],
    stop_words=[["the"]],
    preprocessing=[sorted],
    postprocessing=[None, lambda rows, vocab: [row[::-1] for row in rows]],
    pad_token=["[PAD]"],
)
KEYS = {
    "length": lambda module: lambda x: len(x.a),
    "tuple": lambda module: lambda x: (-len(x.b), x.y),
    "interleaved": lambda module: lambda x: module.interleave_keys(len(x.a), len(x.b)),
}


@settings(max_examples=500)
@given(
    st.integers(0, 99),
    st.sampled_from([1, 7, 30, 230]),
    FIELD_OPTIONS,
    some(**VOCAB_OPTIONS, specials=[["<mask>"]]),
    st.sampled_from(["Iterator", "BucketIterator"]),
    st.sampled_from([2, 5, 16]),
    st.sampled_from(list(KEYS)),
    some(
        **dict.fromkeys(["train", "shuffle", "sort", "sort_within_batch"], FLAG),
        batch_size_fn=[None, lambda new, count, so_far: so_far + 1 + new.n % 2],
    ),
)
def test_two_epochs_of_batches(seed, count, field_options, vocab_options, kind, size, key, flags):
    def epochs(module):
        data = dataset(module, rows_from(seed, count), field_options, vocab_options)
        random.seed(seed)
        batches = getattr(module, kind)(data, size, KEYS[key](module), **flags)
        # torchtext leaves such batches unbucketed, a difference that docs/text.md lists.
        unsorted = kind == "BucketIterator" and not (batches.sort or batches.sort_within_batch)
        assume(not unsorted or (not batches.shuffle and flags.get("sort") is False))
        vocabs = [data.fields[name].vocab.itos[:] for name in ("a", "y")]
        return vocabs, [[len(batch), plain(tuple(batch))] for _ in range(2) for batch in batches]

    assert epochs(text) == epochs(theirs)


def test_splits_of_iterators_and_a_saved_place():
    def run(module):
        random.seed(0)
        parts = dataset(module, rows_from(0, 50)).split()
        options = {"sort_key": lambda x: len(x.a), "sort_within_batch": True, "repeat": True}
        iterators = module.BucketIterator.splits(parts, (4, 6), **options)
        seen = [[batch.n for batch in islice(each, 11)] for each in iterators]
        return seen, [(len(each), each.epoch, each.state_dict()) for each in iterators]

    assert run(text) == run(theirs)


@pytest.mark.parametrize("ratio", [0.7, 0.05, [1, 1], [0.6, 0.3, 0.1], [5, 2, 3]])
@pytest.mark.parametrize("count", [1, 5, 101])
def test_dataset_split(ratio, count):
    def run(module):
        parts = dataset(module, rows_from(0, count)).split(ratio, False, "y", state)
        return [list(part.n) for part in parts]

    state = random.Random(count).getstate()
    assert run(text) == run(theirs)


def test_examples_from_records():
    def run(module):
        words, raw = module.Field(lower=True), module.RawField()
        named = {"a": [("words", words), ("raw", raw)], "n": ("n", raw)}
        examples = [
            module.Example.fromdict({"a": "A b", "n": 1, "other": 2}, named),
            module.Example.fromJSON('{"a": "A b", "n": 1}', named),
            module.Example.fromJSON('{"p": {"a": "C d"}}', {"p.a": ("words", words)}),
            module.Example.fromCSV(["1", "A b"], named, {"a": 1, "n": 0}),
            module.Example.fromCSV(["1", "A b"], [("n", None), ("words", words)]),
        ]
        return list(map(vars, examples))

    assert run(text) == run(theirs)


def test_filtered_examples_and_a_batch_of_given_values():
    def run(module):
        data = dataset(module, rows_from(0, 20), vocab_options={"max_size": 3})
        data.filter_examples(["a"])
        batch = module.Batch.fromvars(data, 2, a=[1, 2])
        return list(data.a), list(data.b), len(batch), batch.a, list(batch.fields)

    assert run(text) == run(theirs)


@pytest.mark.parametrize("format", ["csv", "tsv", "json"])
def test_clean_files(tmp_path, format):
    rows = [["a", "b", "y", "score", "n"], *rows_from(0, 20), ['"so", he said', "b", "x", "1", 20]]
    with open(tmp_path / "file", "w", encoding="utf-8", newline="") as file:
        if format == "json":
            file.writelines(
                json.dumps(dict(zip(rows[0], row, strict=True))) + "\n" for row in rows[1:]
            )
        else:
            csv.writer(file, "excel" if format == "csv" else "excel-tab").writerows(rows)

    def run(module):
        fields = {
            "a": [("words", module.Field(lower=True)), ("raw", module.RawField())],
            "n": ("n", module.LabelField()),
        }
        data = module.TabularDataset(
            str(tmp_path / "file"), format, fields, filter_pred=lambda x: len(x.words) > 1
        )
        return list(data.fields), list(map(vars, data))

    assert run(text) == run(theirs)


@pytest.mark.parametrize("header", ["", "4 3\n"])
@pytest.mark.parametrize("most", [None, 2])
def test_vectors(tmp_path, header, most):
    content = header + "a 1 2 3\n好 0.1 -2e-3 4 \nb 7 8 9\na 0 0 1\n"
    (tmp_path / "vectors").write_text(content, encoding="utf-8")

    def run(module):
        torch.manual_seed(0)
        vectors = module.Vectors("vectors", str(tmp_path), None, torch.Tensor.normal_, most)
        vocab = module.Vocab(Counter("ab好z"), vectors=vectors)
        return vectors.itos, vectors.stoi, vectors.dim, plain([vectors.vectors, vocab.vectors])

    assert run(text) == run(theirs)


def test_the_recipe_trains_a_pytorch_model_from_our_batches():
    names = recipe("text.md")
    assert names["accuracy"] > 0.95
    assert 0.35 < np.mean([label == "cat" for label in names["test"].label]) < 0.65
