"""trace_cuda accuses no sound kernel, misses no race, and says which kind each is."""

import numba
import numpy as np
import pytest
from numba import cuda

from tensorlab import learn

BODY = np.dtype([("mass", np.float32), ("size", np.int64), ("place", np.float64, (2,))])
LAST = -1


def problems(kernel, blocks, threads, *arguments, **options):
    return learn.trace_cuda(kernel, blocks, threads, *arguments, **options).problems


def kinds(*launch, **options):
    return [each.kind for each in problems(*launch, **options)]


def named_first(x, i):
    j = -i
    return x[j]


def both_ends(x, i):
    total = 0
    for k in (0, -1):
        total += x[k]
    return total


def slip_named_first(x, i):
    j = i - 1
    return x[j]


# fmt: off
def over_two_lines(x, i):
    return x[
        -i
    ]
# fmt: on


@pytest.mark.parametrize(
    "read",
    [
        lambda x, i: x[-1 - i],
        lambda x, i: x[-(i + 1)],
        lambda x, i: x[-i - 1],
        lambda x, i: x[~i],
        lambda x, i: x[-i],
        lambda x, i: x[i * -1],
        lambda x, i: x[i - len(x)],
        lambda x, i: x[LAST],
        lambda x, i: x[-1 if i else 0],
        lambda x, i: x[(i - 1) % 4],
        lambda x, i: x.reshape(1, 4)[0, -i],
        lambda x, i: x.flat[-i],
        named_first,
        both_ends,
        over_two_lines,
    ],
)
def test_counting_from_the_end_is_sound(read):
    def kernel(x, out):
        out[cuda.grid(1)] = read(x, cuda.grid(1))

    x, out = np.array([3, 5, 8, 13]), np.zeros(4, int)
    assert kinds(kernel, 1, 4, x, out) == []
    assert out.tolist() == [read(x, i) for i in range(4)]


@pytest.mark.parametrize(
    ("read", "threads"),
    [
        (lambda x, i: x[i - 1], 4),
        (lambda x, i: x[i - 1], 1),
        (lambda x, i: x[i + -1], 4),
        (lambda x, i: x[-1 + i], 4),
        (lambda x, i: x[-1] + x[i - 1], 4),
        (lambda x, i: x[2 - i], 4),
        (lambda x, i: x.reshape(1, 4)[-1, i - 1], 4),
        (lambda x, i: x[-1 - i], 5),
        (lambda x, i: x[1:][i], 4),
        (lambda x, i: x.flat[i], 5),
        (slip_named_first, 1),
    ],
)
def test_slipping_off_either_end_is_not(read, threads):
    def kernel(x):
        read(x, cuda.grid(1))

    assert kinds(kernel, 1, threads, np.zeros(4)) == ["out of bounds"]


@pytest.mark.parametrize(("index", "expected"), [("-1 - i", []), ("i - 1", ["out of bounds"])])
def test_a_kernel_whose_source_is_gone_is_judged_by_its_indices(index, expected):
    names = {}
    exec(f"def kernel(x):\n    i = cuda.grid(1)\n    x[{index}] = 1", names)
    assert kinds(names["kernel"], 1, 4, np.zeros(4)) == expected


def copy(x, out):
    out[cuda.grid(1)] = x[cuda.grid(1)]


@pytest.mark.parametrize(
    ("views", "races"),
    [
        (lambda a: (a[1:], a[:-1]), True),
        (lambda a: (a[:4], a[3::-1]), True),
        (lambda a: (a.view(np.uint8), a), True),
        (lambda a: (a.view(np.uint8)[9:], a), True),
        (lambda a: (a.reshape(4, 2).T[0], a), True),
        (lambda a: (a[:4], np.lib.stride_tricks.as_strided(a[7:], (4,), (0,))), True),
        (lambda a: (a[:4], a[4:]), False),
        (lambda a: (a[::2], a[1::2]), False),
        (lambda a: (a[:], a[:]), False),
    ],
)
def test_views_race_where_they_overlap(views, races):
    assert bool(problems(copy, 1, 4, *views(np.zeros(8, np.int64)))) == races


def test_a_race_through_two_names_gives_both():
    a = np.zeros(5)
    (problem,) = problems(copy, 1, 4, a[1:], a[:-1])
    assert "thread 0 reads x[0]" in problem
    assert "thread 1 writes the same memory, as out[1]" in problem


def by_attribute(bodies, i):
    bodies[0].mass += 1


def by_key(bodies, i):
    bodies[0]["size"] += 1


def by_column(bodies, i):
    bodies["mass"][0] = i


def inside_a_field(bodies, i):
    bodies[0].place[1] = i


def by_whole_record(bodies, i):
    bodies[0] = bodies[i + 1]


@pytest.mark.parametrize(
    ("change", "cell"),
    [
        (by_attribute, "mass"),
        (by_key, "size"),
        (by_column, "mass"),
        (inside_a_field, "place"),
        (by_whole_record, "mass"),
    ],
)
def test_races_in_record_arrays_are_found(change, cell):
    def kernel(bodies):
        change(bodies, cuda.grid(1))

    (problem,) = problems(kernel, 1, 2, np.zeros(3, BODY))
    assert problem.kind == "race" and f"bodies[0].{cell} on line" in problem


def test_two_fields_of_one_record_do_not_race():
    def kernel(bodies):
        body = bodies[0]
        if cuda.grid(1):
            body.mass = 2.5
            bodies[1] = bodies[2]
        else:
            body.size = 7
            body.place[1] = 4

    bodies = np.zeros(3, BODY)
    bodies[2] = (1, 2, (3, 4))
    assert kinds(kernel, 1, 2, bodies) == []
    assert (bodies == np.array([(2.5, 7, (0, 4)), *[(1, 2, (3, 4))] * 2], BODY)).all()


def shift(x):
    i = cuda.grid(1)
    if i + 1 < x.size:
        x[i] = x[i + 1]


def first_writes_and_all_read(x):
    if cuda.grid(1) == 0:
        x[0] = 1
    x[cuda.grid(1)] += x[0] if cuda.grid(1) else 0


def adds_on_two_lines(x):
    old = x[0]
    x[0] = old + 1


@pytest.mark.parametrize(
    ("kernel", "in_one_block"),
    [
        (shift, "missing barrier"),
        (first_writes_and_all_read, "missing barrier"),
        (adds_on_two_lines, "race"),
    ],
)
def test_a_barrier_is_advised_only_where_it_would_help(kernel, in_one_block):
    assert kinds(kernel, 1, 8, np.zeros(8)) == [in_one_block]
    (problem,) = problems(kernel, 2, 4, np.zeros(8))
    assert problem.kind == "race" and "different blocks" in problem
    assert "syncthreads" not in problem


def test_local_memory_has_bounds_and_starts_unset():
    def kernel(place, out):
        mine = cuda.local.array(2, numba.float32)
        mine[0] = cuda.grid(1)
        out[cuda.grid(1)] = mine[place]

    found = [kinds(kernel, 1, 3, place, np.zeros(3)) for place in range(3)]
    assert found == [[], ["unset memory"], ["out of bounds"]]


def test_dynamic_shared_arrays_start_at_the_same_byte():
    def kernel(skip, out):
        halves = cuda.shared.array(0, numba.int32)
        wholes = cuda.shared.array(0, numba.float64)[skip:]
        me = cuda.threadIdx.x
        halves[me], wholes[me] = me, me / 2
        cuda.syncthreads()
        out[cuda.grid(1)] = halves[3 - me] + wholes[3 - me]

    out = np.zeros(8)
    assert kinds(kernel, 2, 4, 2, out) == [] and out.tolist() == [4.5, 3, 1.5, 0] * 2
    assert kinds(kernel, 2, 4, 2, out, shared_bytes=48) == []
    assert set(kinds(kernel, 2, 4, 2, out, shared_bytes=40)) == {"out of bounds"}
    assert kinds(kernel, 2, 4, 0, out) == ["race"]
    with pytest.raises(ValueError, match="shared_bytes=-1"):
        kinds(kernel, 2, 4, 0, out, shared_bytes=-1)


def test_each_kind_of_problem_quotes_its_lines():
    def kernel(x):
        cells = cuda.shared.array(2, numba.int32)
        x[0] = cells[0]
        x[9] = 1
        if cuda.grid(1):
            cuda.syncthreads()

    quoted = {each.kind: each.split("`")[1] for each in problems(kernel, 1, 2, np.zeros(1))}
    assert quoted == {
        "divergent barrier": "cuda.syncthreads()",
        "out of bounds": "x[9] = 1",
        "race": "x[0] = cells[0]",
        "unset memory": "x[0] = cells[0]",
    }
