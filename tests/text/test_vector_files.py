"""Files of word vectors, as GloVe, word2vec, fastText, gensim, pandas and R write them."""

import gzip

import numpy as np
import pytest

import tensorlab as tl
from tensorlab import text
from tests.text.reading import refused, warned

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.mark.parametrize(
    "content",
    [
        "a 1 2\nb\xa0c 3 4\n",
        "2 2\na 1 2 \nb\xa0c 3 4 \n",
        "\ufeffa 1 2\r\n\r\nb\xa0c 3  4",
        " 0 1\na 1 2\nb\xa0c 3 4\n",
        '"a" 1 2\n"b\xa0c" 3 4\n',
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
        (b"a 1 2\nM\xfcller 3 4\n", "line 2: .*encoding="),
        ("a 1 2\n".encode("utf-16"), "line 1: .*encoding="),
        ("a 1 2\nnew york 3 4\n", "line 2: .*no space"),
        ("a,1,2\n", "line 1: .*spaces between"),
        ("2 0\na\n", "line 2: 'a' has 0 numbers"),
        ("a 1 2\nb 3", "line 2: .*may be incomplete"),
        ("\n", "line 1: there are no vectors"),
    ],
)
def test_a_bad_vector_file_gives_its_line(load, content, complaint):
    with pytest.raises(ValueError, match=rf"data\.txt, {complaint}"):
        load(content)


def test_max_vectors_stops_before_the_rest_of_the_file(load):
    assert load(b"9 2\na 1 2\nb 3 4\n\xff broken", max_vectors=2).itos == ["a", "b"]
    assert load(b"a 1 2\n\xff broken", max_vectors=1).itos == ["a"]


def test_nothing_is_downloaded_or_written(load, tmp_path):
    load("a 1 2\n")
    with pytest.raises(FileNotFoundError, match="Nothing is downloaded"):
        text.Vectors("absent.txt", tmp_path, url="the publisher's page")
    assert [path.name for path in tmp_path.iterdir()] == ["data.txt"]


def test_a_file_with_a_header_is_incomplete_wherever_it_is_cut(load):
    whole = "4 2\na 1 2\n好 -3e-1 4.5\nc 5 6\nd 7 8".encode()
    for length in range(len("4 2"), len(whole)):
        with refused(r"\d", "incomplete"):
            load(whole[:length])
    assert len(load(whole)) == len(load(whole, max_vectors=9)) == 4


def test_max_vectors_reads_the_start_of_an_incomplete_file(load):
    with refused(3, "2 of the 4 vectors", "max_vectors=2"):
        load("4 2\na 1 2\nb 3 4\n", max_vectors=3)
    assert load("4 2\na 1 2\nb 3 4\n", max_vectors=2).itos == ["a", "b"]


@pytest.mark.parametrize(
    "token", [b"x\ty", b"x\t5", b"caf\xc3", b"\xe5", b"x\xe5\xa5", b"\xe5\xa5\xbd\xe5"]
)
@pytest.mark.parametrize("header", [b"", b"3 2\n"])
def test_a_token_with_a_tab_or_half_a_character_costs_only_its_own_line(load, header, token):
    with warned(3 if header else 2, "skipped"):
        vectors = load(header + b"a 1 2\n" + token + b" 0 0\nb 3 4\n")
    assert (vectors.itos, vectors.vectors.numpy().tolist()) == (["a", "b"], [[1, 2], [3, 4]])


def test_one_warning_counts_the_skipped_lines(load):
    with warned(1, "holds a tab", r"1 more.*\[3\]") as caught:
        assert load("x\ty 0 0\n好 1 2\n".encode() + b"x\xe5 0 0\n").itos == ["好"]
    assert len(caught) == 1


@pytest.mark.parametrize("seed", range(20))
def test_word2vecs_binary_format_is_named(load, seed):
    draw = np.random.default_rng(seed)
    table = draw.normal(size=(2, 1 + seed % 4)).astype("<f4") if seed else np.eye(2, dtype="<f4")
    content = b"2 %d\na %b\nb %b\n" % (table.shape[1], table[0].tobytes(), table[1].tobytes())
    with refused(2, "binary") as caught:
        load(content)
    assert "encoding" not in str(caught.value)


def test_numbers_with_no_tokens_get_a_warning(load):
    with warned(1, "first number is read as its token"):
        load("0.5 1.0 2.0\n-1.5e-01 3.0 4.0\n")
    assert load("7 1.0 2.0\n8 3.0 4.0\n").itos == ["7", "8"]
