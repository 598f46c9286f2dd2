"""Fields, datasets and iterators, from examples to padded batches."""

import json
import pickle
import pickletools
import random
from collections import Counter
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tensorlab as tl
from tensorlab import text


def dataset(lengths, **options):
    """Example ``i`` has the given number of words, and ``i`` as its id."""
    fields = [("words", text.Field(**options)), ("id", text.RawField())]
    rows = ([[f"w{(i + j) % 7}" for j in range(n)], i] for i, n in enumerate(lengths))
    data = text.Dataset([text.Example.fromlist(row, fields) for row in rows], fields)
    data.fields["words"].build_vocab(data, max_size=5)
    return data


def length(example):
    return len(example.words)


def ids(batches):
    return [batch.id for batch in batches]


def test_sentence_pairs_go_from_files_to_sorted_batches(tmp_path):
    pairs = [("明天会下雨吗", "天气如何"), ("你好", "您好"), ("再见了", "再会")]
    records = [{"n": i, "a": a, "b": b, "same": str(i % 2)} for i, (a, b) in enumerate(pairs)]
    for name in ("train", "dev"):
        (tmp_path / name).write_text("\n".join(map(json.dumps, records)))
    (tmp_path / "vectors").write_text("好 4 5 6\n", encoding="utf-8")
    line, label = text.Field(batch_first=True, tokenize=list), text.LabelField()
    fields = {"same": ("y", label), "a": ("a", line), "b": ("b", line), "n": ("n", text.RawField())}
    train, dev = text.TabularDataset.splits(
        tmp_path, train="train", validation="dev", format="json", fields=fields
    )
    line.build_vocab(train, dev, vectors=text.Vectors("vectors", tmp_path))
    label.build_vocab(train)
    first, last = text.BucketIterator(
        train, 2, lambda x: text.interleave_keys(len(x.a), len(x.b)), device="cpu", sort=True
    )
    assert (first.n, last.n) == ([2, 1], [0])
    assert [line.vocab.itos[i] for i in first.a[1]] == ["你", "好", "<pad>"]
    (a, b, n), y = first
    assert (a.shape, b.shape, n, y.dtype) == ((2, 3), (2, 2), [2, 1], tl.int64)
    assert y.numpy().tolist() == [0, 1]
    assert line.vocab.vectors[line.vocab.stoi["好"]].numpy().tolist() == [4, 5, 6]


FIELD_OPTIONS = st.fixed_dictionaries(
    {
        "init_token": st.sampled_from([None, "<s>"]),
        "eos_token": st.sampled_from([None, "</s>"]),
        "fix_length": st.sampled_from([None, 2, 3, 6]),
        "dtype": st.sampled_from([tl.int64, tl.int32, tl.float32]),
        **dict.fromkeys(["batch_first", "pad_first", "truncate_first"], st.booleans()),
    }
)


def naive_row(words, options):
    first, last = ([options[name]] * bool(options[name]) for name in ("init_token", "eos_token"))
    words = list(words)
    while options["fix_length"] and len(first + words + last) > options["fix_length"]:
        words.pop(0 if options["truncate_first"] else -1)
    return first + words + last


@given(st.lists(st.integers(0, 8)), st.integers(1, 4), FIELD_OPTIONS)
def test_the_kernel_and_the_list_methods_pad_as_a_naive_loop_does(lengths, size, options):
    data = dataset(lengths, include_lengths=True, **options)
    field, seen = data.fields["words"], []
    for batch in text.BucketIterator(data, size, length):
        rows = [naive_row(data[i].words, options) for i in batch.id]
        width = options["fix_length"] or max(map(len, rows))
        gaps = [["<pad>"] * (width - len(row)) for row in rows]
        padded = [g + r if options["pad_first"] else r + g for g, r in zip(gaps, rows, strict=True)]
        expected = np.array([[field.vocab[word] for word in row] for row in padded])
        for numbers, counts in (batch.words, field.process([data[i].words for i in batch.id])):
            assert numbers.dtype == counts.dtype == options["dtype"]
            assert np.array_equal(numbers, expected if options["batch_first"] else expected.T)
            assert counts.numpy().tolist() == list(map(len, rows))
        seen += batch.id
    assert sorted(seen) == list(range(len(lengths)))


@pytest.mark.parametrize("flags", [{}, {"shuffle": False}, {"sort_within_batch": False}])
@pytest.mark.parametrize("seed", range(4))
def test_a_bucket_iterator_with_a_key_buckets(flags, seed):
    random.seed(seed)
    batches = text.BucketIterator(dataset([1, 9, 1, 9]), 2, length, **flags)
    assert sorted(map(sorted, ids(batches))) == [[0, 2], [1, 3]]


@pytest.mark.parametrize("kind", [text.Iterator, text.BucketIterator])
def test_evaluation_keeps_file_order_without_a_key_or_when_told_not_to_sort(kind):
    data = dataset([3, 1, 2])
    assert ids(kind(data, 2, train=False)) == [[0, 1], [2]]
    assert ids(kind(data, 2, length, train=False, sort=False)) == [[0, 1], [2]]
    assert ids(kind(data, 2, length, train=False)) == [[2, 1], [0]]
    with pytest.raises(ValueError, match="no sort_key"):
        ids(kind(data, 2, sort_within_batch=True))


def test_sorting_within_batches_puts_the_longest_first():
    data = dataset([i * 7 % 11 for i in range(40)], include_lengths=True)
    for batch in text.Iterator(data, 8, length, sort_within_batch=True):
        counts = batch.words[1].numpy().tolist()
        assert counts == sorted(counts, reverse=True)


def test_a_seed_repeats_every_epoch_and_the_global_generator_is_left_alone():
    data, runs = dataset(range(30)), []
    for seed in (1, 1, 2):
        random.seed(seed)
        before, batches = random.getstate(), text.BucketIterator(data, 4, length)
        runs.append([ids(batches), ids(batches)])
        assert random.getstate() == before
    assert runs[0] == runs[1] != runs[2] and runs[0][0] != runs[0][1]


def test_the_sort_key_runs_once_for_each_example():
    calls = Counter()
    batches = text.BucketIterator(
        dataset(range(9)), 2, lambda x: calls.update([x.id]) or length(x), sort_within_batch=True
    )
    assert len(ids(batches) + ids(batches)) == 2 * len(batches) == 10
    assert calls == Counter(range(9))


def test_which_later_changes_an_iterator_sees():
    data = dataset([1, 1], batch_first=True)
    field, batches = data.fields["words"], text.Iterator(data, 9, train=False)

    def numbers(iterator=batches):
        return next(iter(iterator)).words.numpy().tolist()

    assert numbers() == [[2], [3]]
    data[0].words = ["w1"]
    assert numbers() == [[2], [3]]
    assert numbers(text.Iterator(data, 9, train=False)) == [[3], [3]]
    data.examples.pop()
    assert numbers() == [[3]]
    field.build_vocab(data)
    assert numbers() == [[2]]
    field.fix_length = 2
    assert numbers() == [[2, 1]]


def test_batch_size_fn_measures_batches_and_an_oversized_example_goes_alone():
    def tokens(example, count, so_far):
        return so_far + length(example)

    batches = text.Iterator(dataset([9, 2, 3, 4, 2, 1]), 5, batch_size_fn=tokens, train=False)
    assert ids(list(batches)) == [[0], [1, 2], [3], [4, 5]]


def test_a_repeating_iterator_resumes_from_its_saved_state():
    data = dataset(range(10))
    first, second = (text.BucketIterator(data, 3, length, repeat=True) for _ in range(2))
    running = iter(first)
    ids(islice(running, 6))
    second.load_state_dict(first.state_dict())
    assert ids(islice(second, 7)) == ids(islice(running, 7))
    assert (second.iterations, second.epoch) == (13, 3)
    assert ids(text.Iterator(dataset([]), 3, repeat=True)) == []


def test_a_subclass_may_choose_its_own_batches_and_a_plain_list_may_be_bucketed():
    class Backwards(text.Iterator):
        def create_batches(self):
            self.batches = [[example] for example in reversed(self.data())]

    assert ids(Backwards(dataset([1, 2]), 1, train=False)) == [[1], [0]]
    plain = text.BucketIterator(["a", "ccc", "b", "ddd"], 2, len, shuffle=False)
    plain.create_batches()
    assert list(plain.batches) == [["a", "b"], ["ccc", "ddd"]]


def test_the_users_own_steps_run_on_every_batch():
    class Reversed(text.Field):
        def pad(self, minibatch):
            return super().pad([row[::-1] for row in minibatch])

    doubled = text.Field(postprocessing=lambda rows, vocab: np.array(rows) * len(vocab))
    fields = [(("a", "b"), (Reversed(), doubled))]
    data = text.Dataset([text.Example.fromlist(["x y"], fields)], fields)
    for field in data.fields.values():
        field.build_vocab(data)
    (batch,) = text.Iterator(data, 1)
    assert (batch.a.numpy().tolist(), batch.b.numpy().tolist()) == ([[3], [2]], [[8], [12]])


def test_columns_of_numbers_need_no_vocabulary():
    fields = [
        ("ids", text.Field(use_vocab=False, pad_token=0, eos_token=9, batch_first=True)),
        ("score", text.Field(sequential=False, use_vocab=False, dtype="torch.float32")),
        ("vector", text.Field(sequential=False, use_vocab=False)),
    ]
    rows = [([5, 6], "0.5", [1, 2]), ([], 2, [3, 4])]
    data = text.Dataset([text.Example.fromlist(row, fields) for row in rows], fields)
    (batch,) = text.Iterator(data, 2, train=False)
    assert batch.ids.numpy().tolist() == [[5, 6, 9], [9, 0, 0]]
    assert batch.score.dtype == tl.float32 and batch.score.numpy().tolist() == [0.5, 2]
    assert batch.vector.numpy().tolist() == [[1, 2], [3, 4]]


def test_batches_are_made_on_the_device_named_or_in_force():
    data = dataset([1])
    assert next(iter(text.Iterator(data, 1, device="cpu:1"))).words.device.endswith("CPU:1")
    with tl.device("CPU:2"):
        assert next(iter(text.Iterator(data, 1))).words.device.endswith("CPU:2")
        assert next(iter(text.Iterator(data, 1, device=-1))).words.device.endswith("CPU:0")
    with pytest.raises(tl.errors.InvalidArgumentError, match="GPU:99"):
        text.Iterator(data, 1, device="cuda:99")


def test_preprocessing_runs_last():
    field = text.Field(lower=True, stop_words=["the"], preprocessing=lambda words: words[::-1])
    assert field.preprocess("The Cat sat\n") == ["sat", "cat"]


@pytest.mark.parametrize(
    ("mistake", "error", "remedy"),
    [
        (lambda: text.Field().process([["a"]]), AttributeError, "build_vocab"),
        (lambda: text.Field(tokenize="moses"), ValueError, "Pass a function"),
        (lambda: text.Field(fix_length=1, init_token="<", eos_token=">"), ValueError, "at least 2"),
        (lambda: text.Field(use_vocab=False).process([[1], []]), ValueError, "pad_token"),
        (lambda: text.Field(use_vocab=False, dtype=tl.int8).process([[200]]), ValueError, "wider"),
        (lambda: text.Example.fromlist([1], []), ValueError, "1 values for 0 fields"),
        (lambda: text.Example.fromlist([np.nan], [("a", text.Field())]), ValueError, "no value"),
        (lambda: text.Iterator(dataset([1]), 0), ValueError, "1 or more"),
        (lambda: text.Iterator.splits(dataset([1]), batch_size=1), TypeError, "tuple"),
        (lambda: dataset([1]).split(1.5), ValueError, "between 0 and 1"),
        (lambda: dataset([1]).split(stratified=True), ValueError, "'words', 'id'"),
        (lambda: dataset([1]).wrods, AttributeError, "'words', 'id'"),
    ],
)
def test_a_mistake_names_the_way_out(mistake, error, remedy):
    with pytest.raises(error, match=remedy):
        mistake()


def test_split_loses_nothing_and_can_keep_each_class_in_proportion():
    data = dataset([0] * 10 + [1] * 30)
    data.sort_key = length
    train, validation, test = data.split([6, 3, 1], True, "words", random_state=0)
    assert sorted([*train.id, *validation.id, *test.id]) == list(range(40))
    assert [sum(not words for words in part.words) for part in (train, validation, test)] == [
        6,
        1,
        3,
    ]
    assert test.sort_key is length


def test_everything_pickles_under_public_names():
    data = dataset([2, 1], include_lengths=True, unk_token="?")
    vocab, batches = data.fields["words"].vocab, text.Iterator(data, 2, train=False)
    vocab.set_vectors({"w0": 0}, [[1.0]], 1)
    (batch,) = batches
    saved = pickle.dumps([vocab, vocab.stoi, batches, batch])
    assert not [arg for _, arg, _ in pickletools.genops(saved) if "tensorlab._" in str(arg)]
    new_vocab, stoi, new_batches, new_batch = pickle.loads(saved)
    assert new_vocab == vocab and new_vocab["unseen"] == stoi["unseen"] == 0
    for each in (new_batch, *new_batches):
        assert each.id == [0, 1] and np.array_equal(each.words[0], batch.words[0])


def test_a_batch_pickles_without_its_dataset():
    (batch,) = text.Iterator(dataset([2], tokenize=lambda line: line), 1)
    assert pickle.loads(pickle.dumps(batch)).dataset is None and batch.dataset is not None


def test_a_pickle_from_a_later_format_is_refused():
    with pytest.raises(ValueError, match="Upgrade tensorlab"):
        text.Example().__setstate__((2, {}))
