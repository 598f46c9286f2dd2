"""tensorlab.compat.torchtext beside torchtext 0.6: one program, run on each, gives equal tensors."""

import copy
import inspect
import pickle
import random
import subprocess
import sys

import pytest
import torch
import torchtext
from hypothesis import given, settings
from hypothesis import strategies as st

import tensorlab as tl
from tensorlab import text
from tensorlab.compat import torchtext as ours

WORDS = ["a", "Fine", "dull", "film,", "it's", "(very)", "plot.", "é", "<br />", "odd"]


@pytest.fixture(autouse=True)
def _local_files(tmp_path, monkeypatch):
    """Everything that torchtext would fetch is in place, so it fetches nothing."""
    monkeypatch.chdir(tmp_path)
    draw = random.Random(0)

    def lines(count):
        return [" ".join(draw.choices(WORDS, k=draw.randint(1, 9))) for _ in range(count)]

    files = {
        f".data/imdb/aclImdb/{part}/{label}/{i}_7.txt": [line, "never read"]
        for part in ("train", "test")
        for label in ("pos", "neg")
        for i, line in enumerate(lines(12))
    }
    for name in ("train_5500", "TREC_10"):
        kinds = ["DESC:def", "NUM:date", "NUM:count"] * 4
        files[f".data/trec/{name}.label"] = [f"{k} What is {k} {i} ?" for i, k in enumerate(kinds)]
    for name in ("train", "val", "test2016"):
        files |= {f".data/multi30k/{name}.{ending}": [*lines(9), ""] for ending in ("de", "en")}
    table = [f"{word} {i} 0.5 -{i}.25" for i, word in enumerate(["a", "dull", "Fine"])]
    files |= {".vector_cache/glove.6B.50d.txt": table, ".vector_cache/wiki.en.vec": table[::-1]}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("\n".join(content) + "\n", encoding="utf-8")


def plain(value):
    if isinstance(value, torch.Tensor):
        return value.dtype, value.shape, value.is_contiguous(), value.tolist()
    if hasattr(value, "batch_size") and hasattr(value, "fields"):
        return str(value), [plain(getattr(value, name)) for name in value.fields]
    return list(map(plain, value)) if isinstance(value, list | tuple) else value


def assert_agree(program):
    results = []
    for library in (ours, torchtext):
        random.seed(1)
        torch.manual_seed(1)
        results.append(plain(program(library)))
    assert results[0] == results[1]


def epochs(iterators):
    return [[len(each), *each, *each] for each in iterators]


@pytest.mark.parametrize("field", [{}, {"include_lengths": True, "batch_first": True}])
@pytest.mark.parametrize("flags", [{}, {"sort_within_batch": True}, {"sort": False, "device": -1}])
@pytest.mark.parametrize("vectors", ["glove.6B.50d", "fasttext.en.300d"])
def test_a_sentiment_pipeline(field, flags, vectors):
    def program(tt):
        words = tt.data.Field(tokenize="basic_english", **field)
        label = tt.data.LabelField(dtype=torch.float)
        train, test = tt.datasets.IMDB.splits(words, label)
        train, valid = train.split(random_state=random.seed(4))
        words.build_vocab(train, max_size=9, vectors=vectors, unk_init=lambda t: t.normal_())
        label.build_vocab(train)
        options = {"batch_size": 5, "device": torch.device("cpu")} | flags
        iterators = tt.data.BucketIterator.splits((train, valid, test), **options)
        assert isinstance(train, tt.data.Dataset) and isinstance(label, tt.data.Field)
        assert isinstance(iterators[0], tt.data.Iterator)
        return words.dtype, words.vocab.itos, words.vocab.vectors, epochs(iterators)

    assert_agree(program)


@pytest.mark.parametrize(
    ("name", "options"), [("IMDB", {}), ("TREC", {}), ("TREC", {"fine_grained": True})]
)
def test_ready_made_iterators(name, options):
    assert_agree(lambda tt: epochs(getattr(tt.datasets, name).iters(4, **options)))


def test_translation_with_an_iterator_of_ones_own():
    def program(tt):
        class ByTokens(tt.data.Iterator):
            def create_batches(self):
                self.batches = tt.data.pool(
                    self.data(),
                    12,
                    self.sort_key,
                    self.batch_size_fn,
                    self.random_shuffler,
                    True,
                    True,
                )

        reverse = (
            tt.data.Pipeline(str.upper).add_after(lambda t: t[::-1]).add_before(lambda t: t + "x")
        )
        fields = tt.data.Field(preprocessing=reverse), tt.data.Field(init_token="<s>")
        parts = tt.datasets.Multi30k.splits((".de", ".en"), fields)
        for field in fields:
            field.build_vocab(parts[0])
        own = ByTokens(parts[0], 12, batch_size_fn=lambda new, _, size: size + len(new.src))
        usual = tt.data.BucketIterator.splits(parts, batch_size=4)
        return fields[0].vocab.itos, [batch for batch in own], epochs(usual)  # noqa: C416

    assert_agree(program)


@pytest.mark.parametrize("batch_first", [False, True])
@pytest.mark.parametrize(("size", "length"), [(1, 5), (3, 4), (4, 1), (7, 100)])
def test_language_modelling(batch_first, size, length):
    def program(tt):
        field = tt.data.Field(lower=True, batch_first=batch_first)
        data = tt.datasets.LanguageModelingDataset(".data/multi30k/train.en", field)
        field.build_vocab(data)
        return epochs([tt.data.BPTTIterator(data, size, length)])

    assert_agree(program)


@pytest.mark.parametrize(
    "inner",
    [
        {},
        {"init_token": "<w>", "eos_token": "</w>", "lower": True},
        {"fix_length": 3, "pad_first": True},
    ],
)
@pytest.mark.parametrize(
    "outer",
    [
        {},
        {"init_token": "<s>", "include_lengths": True},
        {"fix_length": 4, "eos_token": "</s>", "pad_first": True, "include_lengths": True},
    ],
)
def test_words_as_characters(inner, outer):
    def program(tt):
        field = tt.data.NestedField(tt.data.Field(tokenize=list, **inner), **outer)
        data, _ = tt.datasets.IMDB.splits(field, tt.data.RawField())
        field.build_vocab(data, min_freq=12, vectors="glove.6B.50d")
        batches = [batch.text for batch in tt.data.Iterator(data, 5)]
        return field.vocab.itos, field.vocab.freqs, field.vocab.vectors, batches

    assert_agree(program)


def test_vectors():
    def program(tt):
        glove = tt.vocab.GloVe("6B", 50, unk_init=torch.Tensor.normal_)
        vocab = tt.vocab.build_vocab_from_iterator([["a", "odd"], ["odd"]])
        vocab.set_vectors(glove.stoi, glove.vectors, 3, lambda t: t.fill_(2))
        own = vocab.vectors
        vocab.load_vectors([glove, tt.vocab.FastText()])
        rows = glove.get_vecs_by_tokens(["A", "odd"], lower_case_backup=True)
        return glove.itos, glove.vectors, glove["a"], glove["odd"], rows, own, vocab.vectors

    assert_agree(program)


@settings(max_examples=200)
@given(st.lists(st.sampled_from([*WORDS, *" \t\n'\".,()!?;:<>", "<br", " />", "İ"])).map("".join))
def test_basic_english(line):
    mine, theirs = (each.data.get_tokenizer("basic_english") for each in (ours, torchtext))
    assert mine(line) == theirs(line)


@pytest.mark.parametrize(
    "name",
    [
        "data.BPTTIterator",
        "data.Pipeline",
        "data.batch",
        "data.get_tokenizer",
        "data.Dataset.download",
        "vocab.GloVe",
        "vocab.FastText",
        "datasets.IMDB",
        "datasets.IMDB.splits",
        "datasets.IMDB.iters",
        "datasets.TREC",
        "datasets.TREC.splits",
        "datasets.TranslationDataset",
        "datasets.TranslationDataset.splits",
        "datasets.Multi30k.splits",
        "datasets.LanguageModelingDataset",
    ],
)
def test_signatures(name):
    def arguments(found):
        for part in name.split("."):
            found = getattr(found, part)
        return [(p.name, p.kind, p.default) for p in inspect.signature(found).parameters.values()]

    assert arguments(ours) == arguments(torchtext)


@pytest.mark.parametrize("again", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_field_is_saved_whole_under_public_names(again):
    field = ours.data.Field(tokenize="basic_english")
    field.build_vocab([["a", "odd"]], vectors="glove.6B.50d")
    loaded = again(field)
    assert loaded.process([loaded.preprocess("Odd, a")]).tolist() == [[3], [0], [2]]
    assert torch.equal(loaded.vocab.vectors, field.vocab.vectors) and loaded.vocab == field.vocab
    assert b"torchtext._" not in pickle.dumps(field) and b"._text" not in pickle.dumps(field)


def test_devices_are_pytorchs_and_tensorlab_text_keeps_its_own_tensors():
    for library, kind, device in ((ours.data, torch.Tensor, "meta"), (text, tl.Tensor, "cpu")):
        fields = [("n", library.Field(sequential=False, use_vocab=False))]
        data = library.Dataset([library.Example.fromlist([1], fields)], fields)
        (batch,) = library.Iterator(data, 1, device=device)
        assert isinstance(batch.n, kind) and device in str(batch.n.device).lower()


def test_absent_files_say_where_to_get_them():
    with pytest.raises(FileNotFoundError, match=r"elsewhere.imdb.aclImdb.*aclImdb_v1.tar.gz"):
        ours.datasets.IMDB.splits(None, None, root="elsewhere")
    with pytest.raises(FileNotFoundError, match="has no reviews"):
        ours.datasets.IMDB.splits(None, None, train="other")
    with pytest.raises(FileNotFoundError, match=r"glove\.6B\.100d\.txt.*nlp\.stanford\.edu"):
        ours.data.Field().build_vocab([], vectors="glove.6B.100d")


def test_a_translation_that_is_cut_short(tmp_path):
    (tmp_path / ".data/multi30k/val.en").write_text("one line\n")
    with pytest.raises(ValueError, match=r"val\.en, line 2: this file ends"):
        ours.datasets.Multi30k.splits((".de", ".en"), (ours.data.Field(), ours.data.Field()))


def test_nothing_else_imports_torch():
    code = (
        "import sys, tensorlab.text, tensorlab.compat.v1, tensorlab._cli.main;"
        "from tensorlab.compat.torchtext.legacy.data import Field;"
        "assert 'torch' not in sys.modules; Field(); assert 'torch' in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
