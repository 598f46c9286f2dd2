"""Vocabularies, and the word vectors that they load."""

import gzip
from collections import Counter

import numpy as np
import pytest

import tensorlab as tl
from tensorlab import text

COUNTS = Counter(b=3, a=3, c=5, d=1)


@pytest.fixture
def load(tmp_path):
    def load(content, name="vectors.txt", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return text.Vectors(name, tmp_path, **options)

    return load


@pytest.mark.parametrize(
    ("options", "tokens"),
    [
        ({}, "<unk> <pad> c a b d"),
        ({"max_size": 2}, "<unk> <pad> c a"),
        ({"min_freq": 3, "specials": ["a"]}, "a c b"),
        ({"max_size": 1, "specials_first": False}, "c <unk> <pad>"),
    ],
)
def test_tokens_go_by_count_and_then_by_spelling(options, tokens):
    vocab = text.Vocab(COUNTS, **options)
    assert vocab.itos == tokens.split()
    assert [vocab.stoi[token] for token in vocab] == list(range(len(vocab)))


@pytest.mark.parametrize("unk_token", ["<unk>", "[UNK]"])
def test_an_unknown_word_gets_the_unknown_number_and_is_not_added(unk_token):
    field = text.Field(unk_token=unk_token)
    field.build_vocab([["a"]], specials_first=False)
    assert field.vocab.stoi["z"] == field.vocab["z"] == field.vocab.itos.index(unk_token) == 1
    assert field.process([["z"]]).numpy().tolist() == [[1]]
    assert len(field.vocab.stoi) == 3 and "z" not in field.vocab


def test_an_unknown_label_is_an_error():
    label = text.LabelField()
    label.build_vocab(["yes", 1])
    with pytest.raises(KeyError, match="'maybe' is not in the vocabulary"):
        label.process(["maybe"])
    with pytest.raises(KeyError):
        label.vocab["maybe"]


def test_extend_adds_only_new_tokens():
    vocab = text.Vocab(Counter("a"))
    vocab.extend(text.Vocab(COUNTS), sort=True)
    assert vocab.itos[2:] == ["a", "b", "c", "d"] and vocab.stoi["d"] == 5


@pytest.mark.parametrize(
    "content",
    [
        "a 1 2\nb\xa0c 3 4\n",
        "2 2\na 1 2 \nb\xa0c 3 4 \n",
        "\ufeffa 1 2\r\n\r\nb\xa0c 3  4",
        "a\t1\t2\nb\xa0c\t3.0\t4e0\n",
    ],
)
@pytest.mark.parametrize("zipped", [False, True])
def test_vector_files_load_whole(load, content, zipped):
    vectors = load(gzip.compress(content.encode()), "v.gz") if zipped else load(content)
    assert (vectors.itos, vectors.dim, len(vectors)) == (["a", "b\xa0c"], 2, 2)
    assert vectors.vectors.dtype == tl.float32
    assert vectors.vectors.numpy().tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("a 1 2 3\nb 4 5", "line 2: 'b' has 2 numbers.* have 3"),
        ("2 3\na 1 2\n", "line 2: 'a' has 2 numbers"),
        ("a 1 2\nb 0,5 1\n", "line 2: .*'0,5'"),
        (b"a 1 2\ncaf\xe9 3 4\n", "line 2: .*encoding="),
        ("\n", "line 1: there are no vectors"),
    ],
)
def test_a_bad_vector_file_gives_its_line(load, content, complaint):
    with pytest.raises(ValueError, match=rf"vectors\.txt, {complaint}"):
        load(content)


def test_max_vectors_stops_before_the_rest_of_the_file(load):
    assert load(b"9 2\na 1 2\nb 3 4\n\xff broken", max_vectors=2).itos == ["a", "b"]
    assert load(b"a 1 2\n\xff broken", max_vectors=1).itos == ["a"]


def test_nothing_is_downloaded_or_written(load, tmp_path):
    load("a 1 2\n")
    with pytest.raises(FileNotFoundError, match="Nothing is downloaded"):
        text.Vectors("absent.txt", tmp_path, url="the publisher's page")
    assert [path.name for path in tmp_path.iterdir()] == ["vectors.txt"]


def test_a_vocabulary_takes_vectors_side_by_side(load, tmp_path):
    first = load("a 1 2\n", "glove.tiny.txt")
    second = load("c 7\n", unk_init=tl.ones_like)
    vocab = text.Vocab(Counter("aac"), specials=[], vectors=[first, second])
    assert vocab.vectors.numpy().tolist() == [[1, 2, 1], [0, 0, 7]]
    options = {"vectors_cache": tmp_path, "unk_init": lambda zeros: zeros - 1}
    for source in ("glove.tiny", first):
        vocab = text.Vocab(Counter("aac"), specials=[], vectors=source, **options)
        assert vocab.vectors.numpy().tolist() == [[1, 2], [-1, -1]]
    vocab.set_vectors({"c": 1}, np.eye(2), 2)
    assert vocab.vectors.numpy().tolist() == [[0, 0], [0, 1]]


def test_lower_case_can_be_the_second_try(load):
    vectors = load("a 1 2\n")
    assert vectors.get_vecs_by_tokens("A").numpy().tolist() == [0, 0]
    assert vectors.get_vecs_by_tokens("A", lower_case_backup=True).numpy().tolist() == [1, 2]
