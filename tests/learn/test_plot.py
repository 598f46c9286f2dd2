"""A chart is read back from its SVG, and must agree with the data that it was given."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest

from tensorlab import learn
from tensorlab._learn.pictures.charts import COLOURS


def paths(picture, number=0):
    found = ElementTree.fromstring(picture._svg).iter()
    return [each.get("d") for each in found if each.get("stroke") == COLOURS[number]]


def points(path):
    return np.array(re.findall(r"(-?[\d.e+]+),(-?[\d.e+]+)", path), float)


def words(picture):
    return " ".join(ElementTree.fromstring(picture._svg)[-1].itertext())


@pytest.mark.parametrize("kind", ["line", "scatter", "path"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_thinning_keeps_a_spike_and_a_dip(kind, shuffled):
    random = np.random.default_rng(0)
    x = random.permutation(50_000) if shuffled else np.arange(50_000)
    y = random.uniform(-300, 300, 50_000)
    y[[4321, 4322]] = 1000, -1000
    picture = learn.plot((x, y), kind=kind)
    drawn = points(paths(picture)[0])
    assert len(drawn) <= 2000
    assert (drawn[:, 1].min(), drawn[:, 1].max()) == (0, 280 if kind == "path" else 200)
    assert "50,000 points, x from 0 to 49,999, y from -1,000 to 1,000" in picture._alt
    assert "thinned" in words(picture)


def test_every_spike_survives_on_a_log_axis():
    y = np.ones(100_000)
    y[[2, 5, 20, 90, 50_000]] = 10
    drawn = points(paths(learn.plot(y, x=np.arange(1, 100_001), log_x=True))[0])
    assert np.count_nonzero(drawn[:, 1] == 0) == 5


def test_what_is_not_finite_breaks_the_line_and_is_counted():
    picture = learn.plot(loss=[1, 2, np.nan, 3, 4, np.inf, 5, -np.inf, np.nan])
    line, _, signs = paths(picture)[-3:]
    assert line.count("M") == 3 and signs.count("M") == 4
    for text in (str(picture), picture._alt, words(picture)):
        assert "2 NaN, 1 +inf, 1 -inf" in text
    assert "9 points, x from 0 to 8, y from 1 to 5" in str(picture)


@pytest.mark.parametrize("kind", ["line", "scatter", "path", "histogram"])
def test_nothing_is_dropped_in_silence(kind):
    values = np.ones(10_000)
    values[[7, 4321, 5000, 6000]] = np.nan, 0, -1, 500
    axis = "x" if kind == "histogram" else "y"
    picture = learn.plot(values, kind=kind, **{f"log_{axis}": True, f"{axis}lim": (0.1, 10)})
    assert "1 NaN, 2 at or below 0, off the log axis, 1 beyond the axes" in words(picture)


def test_close_values_are_told_apart():
    picture = learn.plot([1.000001, 1.000003])
    assert "y from 1.000001 to 1.000003" in str(picture)
    assert np.ptp(points(paths(picture)[0])[:, 1]) > 150


@pytest.mark.parametrize("kind", ["line", "scatter", "histogram", "bars"])
@pytest.mark.parametrize("values", [[-1.7e308, 1.7e308], [5e-324, 1e-323], [1e17, 1e17 + 16]])
@pytest.mark.parametrize("log", [False, True])
def test_the_ends_of_float64_give_a_chart(kind, values, log):
    picture = learn.plot(values, kind=kind, **{"log_x" if kind == "histogram" else "log_y": log})
    assert not re.search("nan|inf", picture._svg)


def test_limits_hold_still_and_may_run_downwards():
    for far in (3, 300):
        picture = learn.plot(([0, 1, far], [0, 1, far]), xlim=(0, 4), ylim=(4, 0), width=400)
        assert points(paths(picture)[0])[:2].tolist() == [[0, 0], [100, 50]]
    for bad in [(1, 1), (0, np.inf), (1, 2, 3)]:
        with pytest.raises(ValueError, match="two different finite numbers as xlim"):
            learn.plot([1], xlim=bad)
    with pytest.raises(ValueError, match="above zero"):
        learn.plot([1], ylim=(0, 1), log_y=True)


@pytest.mark.parametrize("limits", [{}, {"xlim": (-10, 10), "ylim": (-4, 9)}, {"ylim": (2, -1)}])
def test_equal_axes_keep_a_square_square(limits):
    picture = learn.plot(([0, 1, 1, 9], [0, 0, 1, 1]), kind="path", equal_axes=True, **limits)
    a, b, c, _ = points(paths(picture)[0])
    assert b[0] - a[0] == pytest.approx(abs(c[1] - b[1]), abs=1)


def test_a_bar_keeps_its_scale_under_limits():
    def lengths(**bars):
        found = ElementTree.fromstring(learn.plot(kind="bars", xlim=(0, 10), **bars)._svg).iter()
        return [each.get("width") for each in found if each.get("fill") == COLOURS[0]]

    assert lengths(a=5, b=1) == ["170", "34"]
    assert lengths(a=5, b=99, c=np.inf) == ["170"]  # The others are hollow.


def test_histograms_get_a_strip_each_on_the_same_axes():
    picture = learn.plot(a=[0, 0, 1], b=[0, 0, 1], kind="histogram")
    assert paths(picture, 0) == paths(picture, 1)
    for group in ElementTree.fromstring(picture._svg).iter():
        assert len({each.get("fill") for each in group} & set(COLOURS)) <= 1
