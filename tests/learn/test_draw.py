import io
import re
import tracemalloc
from html import unescape
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import tensorlab as tl
import tensorlab.compat.v1 as tf
from tensorlab import learn


def parsed(picture):
    """The SVG that a notebook gets. Parsing it also shows that it is well formed."""
    [address] = re.findall(
        r'<img alt="[^"]+" [^>]*src="data:image/svg\+xml,([^"]*)">', picture._repr_html_()
    )
    return ElementTree.fromstring(unquote(unescape(address)))


def texts(picture, style="v"):
    return [each.text for each in parsed(picture).iter() if each.get("class") == style]


@given(st.lists(st.integers(0, 2), max_size=5))
def test_a_small_tensor_of_any_rank_shows_each_element_in_order(shape):
    values = np.arange(np.prod(shape, dtype=int)).reshape(shape)
    assert texts(learn.draw(values)) == [str(value) for value in values.flat]


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (2.0, "2."),
        (1 / 3, "0.333"),
        (16777216.0, "16777216."),
        (1e-8, "1e-08"),
        (np.nan, "nan"),
        (-np.inf, "-inf"),
        (True, "True"),
        (1 - 2j, "1-2j"),
        ("你好", "你好"),
        (b"\xff\0", r"\xff\x00"),
    ],
)
def test_elements_are_spelt_briefly(value, words):
    assert texts(learn.draw(tl.constant(value))) == [words]


def test_users_text_stays_text():
    words = "<b a='\">&amp;"
    strings = tl.constant([words])
    pictures = [
        learn.draw(strings),
        learn.draw(1, caption=words),
        learn.draw(**{words: 1}),
        learn.plot(title=words, **{words: [1, 2]}),
        learn.plot([1], x=[words], kind="bars"),
        learn.explain(tl.identity, strings),
    ]
    for picture in pictures:
        assert words in [each.text for each in parsed(picture).iter()]
        assert "<b " not in picture._repr_html_()


@pytest.mark.parametrize("shape", [[10**8], [10**4, 10**4], [10] * 8, [2] * 26])
def test_a_huge_tensor_is_cut_short_and_never_copied(shape):
    huge = tl.zeros(shape, tl.uint8)
    tracemalloc.start()
    picture = learn.draw(huge, show_buffer=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6 and len(texts(picture)) < 400 and "cut short" in str(picture)


def test_a_marked_cell_survives_the_cut():
    values = np.arange(10_000).reshape(100, 100)
    assert "5050*" in str(learn.draw(x=values, mark={"x": values == 5050}))
    with pytest.raises(ValueError, match="bool mask"):
        learn.draw(values, mark=[True])


def test_sparse_ragged_and_variable():
    sparse = tl.sparse.SparseTensor([[1, 0], [0, 1], [0, 1]], [7, 4, 5], [2, 2])
    assert texts(learn.draw(sparse)) == ["4, 5", "7"]
    assert str(learn.draw(tl.ragged.constant([[1, 2], [], [3]]))).splitlines()[1:] == [
        "1 2",
        "",
        "3",
    ]
    assert texts(learn.draw(tl.Variable([1, 2]))) == ["1", "2"]


def test_a_vast_sparse_matrix_is_drawn_as_its_pattern():
    vast = tl.sparse.SparseTensor([[0, 0], [1, 1], [10**12 - 1, 5]], [1, 2, 3], [10**12, 10**12])
    assert "entries in 2 of 4096 squares" in str(learn.draw(vast))


def test_a_graph_flows_downwards_without_overlap():
    with tf.Graph().as_default() as graph:
        x = tf.placeholder(tf.float32, [None], name="x")
        w = tf.Variable(1.0, name="w")
        with tf.name_scope("model"):
            y = tf.add(x * w, x, name="y")
        tf.negative(x, name="unused")
    assert "unused" in texts(learn.draw(graph)) and "unused" not in texts(learn.draw(y))
    boxes = learn.draw(graph)._figure.boxes
    for operation in graph.get_operations():
        assert all(boxes[each.op.name].y < boxes[operation.name].y for each in operation.inputs)
    for a in boxes.values():
        assert not any(a.y == b.y and a.x < b.x < a.x + a.width for b in boxes.values())


def test_a_large_graph_folds_its_scopes():
    with tf.Graph().as_default() as graph:
        x = tf.placeholder(tf.float32, [], name="x")
        with tf.name_scope("deep"):
            for _ in range(200):
                x = -x
    assert str(learn.draw(graph)).splitlines()[-1] == "deep/: 200 operations <- x"


def test_a_line_passes_through_its_points_on_a_log_axis():
    picture = learn.plot(([0, 1, 2], [1, 10, 100]), log_y=True, width=400)
    assert "M0,200 200,100 400,0" in [each.get("d") for each in parsed(picture).iter()]


@pytest.mark.parametrize("kind", ["line", "scatter", "path", "histogram", "bars"])
@pytest.mark.parametrize(
    "values", [[], [0.0], [5.0, 5.0], [1.0, np.nan, -np.inf, -2.0], [1e-30, 1e30]]
)
@pytest.mark.parametrize("log", [False, True])
def test_awkward_values_still_give_a_chart(kind, values, log):
    shapes = [each.attrib for each in parsed(learn.plot(values, kind=kind, log_y=log)).iter()]
    assert not re.search("nan|inf", str(shapes))


def test_a_histogram_counts_every_value():
    assert "1,000 values, bins from -0.5 to 9.5" in str(
        learn.plot(np.arange(1000) % 10, kind="histogram")
    )


def test_an_image_keeps_its_colours_and_channels_first_is_refused():
    for red in (np.array([[[255, 0, 0]]], np.uint8), [[[1.0, 0.0, 0.0]]]):
        image = Image.open(io.BytesIO(learn.show_images(red)._repr_png_()[0]))
        assert np.allclose(image.getpixel((100, 100)), (255, 0, 0), atol=3)
    with pytest.raises(ValueError, match="channels last"):
        learn.show_images(tl.zeros([3, 8, 8]))


def test_the_corpus_is_whole():
    pairs = learn.corpus()
    assert len(pairs) == len(dict(pairs)) == 3194
    assert all(english and chinese and "\x04" not in english for english, chinese in pairs)


def test_explore_starts_at_the_defaults_and_shows_an_ops_refusal(capsys):
    learn.explore(lambda a, b=0.5: print(a, b), a={"first": 7, "second": 8}, b=(0.0, 1.0, 0.1))
    assert capsys.readouterr().out.splitlines()[1] == "7 0.5"
    learn.explore(lambda rows: tl.reshape([1, 2], [rows]), rows=[3])
    assert "InvalidArgumentError: reshape" in capsys.readouterr().out
    with pytest.raises(ValueError, match="use a list"):
        learn.explore(lambda mode: mode, mode=("a", "b"))


def test_what_is_cut_away_is_summed_up():
    values = np.ones(10_000, np.float32)
    values[[4321, 5000, 6000]] = 1000, np.nan, -np.inf
    facts = "values from 1 to 1,000, 1 NaN, 1 -inf"
    for tensor in (
        values,
        tl.sparse.from_dense(values),
        tl.RaggedTensor.from_row_lengths(values, [100] * 100),
    ):
        picture = learn.draw(tensor)
        assert "cut short: 10,000" in picture._alt and facts in picture._alt
        assert facts in " ".join(texts(picture, "small"))
    assert "9,997 marked" in str(learn.draw(values, mark=values == 1))
    assert "1 NaN" in learn.draw(tl.sparse.from_dense(values.reshape(100, 100)))._alt
    assert "flat buffer, cut short" in str(learn.draw(tl.zeros([6, 6]), show_buffer=True))


def test_tick_labels_stand_for_the_numbers():
    labels = (["delete", "<b>"], tl.constant(["删", "除", "文"]))
    picture = learn.draw(x=tl.zeros([2, 3]), y=[1], tick_labels={"x": labels})
    assert texts(picture, "small") == ["delete", "<b>"]
    assert texts(picture, "v small") == ["删", "除", "文", "0"]
    with pytest.raises(ValueError, match=r"tick_labels for shape \(2, 2\)"):
        learn.draw(tl.zeros([2, 2]), tick_labels=labels)


def test_row_pointers_are_scipys():
    sparse = tl.SparseTensor([[3, 2], [0, 4], [1, 0], [0, 1]], [8, 6, 7, 5], [5, 5])
    csr = tl.sparse.to_scipy(sparse).tocsr()
    lines = str(learn.draw(sparse, show_csr=True)).splitlines()[-3:]
    found = [list(map(int, line.split(":")[1].split())) for line in lines]
    assert found == [csr.indptr.tolist(), csr.indices.tolist(), csr.data.tolist()]
    with pytest.raises(ValueError, match="up to 12 rows"):
        learn.draw(tl.sparse.eye(13), show_csr=True)


def test_scopes_fold_as_asked():
    with tf.Graph().as_default() as graph:
        w = tf.Variable(1.0, name="w")
        with tf.name_scope("outer"):
            with tf.name_scope("inner"):
                x = tf.square(-w)
            tf.negative(x, name="y")

    def nodes(fold):
        return set(learn.draw(graph, fold_scopes=fold)._figure.boxes)

    assert nodes(True) == {"w", "outer/"}
    assert nodes(["w", "outer/inner"]) == {"w", "outer/inner/", "outer/y"}
    assert len(nodes(False)) == len(graph.get_operations())
    with pytest.raises(ValueError, match="no scope 'out'"):
        nodes(["out"])


def test_an_image_shows_a_lone_nan_and_owns_up_to_clipping_and_sampling():
    values = np.ones((3000, 3000), np.float32)
    values[1234, 1235], values[7, 7] = np.nan, 1000
    picture = learn.show_images(values)
    assert (
        "values from 1 to 1,000 (1 NaN in magenta; 1 row and column in 3 sampled)" in picture._alt
    )
    pixels = np.asarray(Image.open(io.BytesIO(picture._repr_png_()[0])))
    assert (pixels == (254, 2, 254)).all(axis=-1).sum() == 1
    assert "values from -5 to 300, clipped at 0 and 255" in str(learn.show_images([[[-5, 0, 300]]]))


def test_a_photograph_has_alt_text():
    html = learn.show_images(face=learn.photo(), alt_text='A "portrait"')._repr_html_()
    assert 'alt="A &quot;portrait&quot;. face: a colour image, 600 rows by 512 columns"' in html
