"""Vocabularies, and the word vectors that they load."""

import pickle
from collections import Counter, defaultdict

import numpy as np
import pytest

import tensorlab as tl
from tensorlab import text

COUNTS = Counter(b=3, a=3, c=5, d=1)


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


def test_a_defaultdict_in_place_of_stoi_keeps_its_default_through_a_pickle():
    field = text.Field()
    field.build_vocab([["a"]])
    field.vocab.stoi = defaultdict(lambda: 1, field.vocab.stoi)
    loaded = pickle.loads(pickle.dumps(field))
    assert loaded.vocab == field.vocab
    assert loaded.vocab.stoi["z"] == field.vocab.stoi["z"] == 1
    assert loaded.process([["a", "y"]]).numpy().tolist() == [[2], [1]]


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
