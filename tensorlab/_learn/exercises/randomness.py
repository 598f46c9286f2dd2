"""Telling whether numbers were drawn at random. Each test raises ``Problem`` if they were not.

A fair answer may use a generator that the checker cannot seed. So the margins are six standard
deviations or more, and it fails by chance less than once in a million checks.
"""

import random
from collections.abc import Iterator
from typing import Any

import numpy as np

import tensorlab as tl
from tensorlab._learn.exercises.authoring import Function, Problem

MARGIN = 6.5


def repeated(draw: Function, times: int) -> Iterator[Any]:
    """What ``draw()`` gives under one seed after another, whichever generator it uses."""
    for seed in range(times):
        tl.random.set_seed(seed)
        np.random.seed(seed)
        random.seed(seed)
        yield draw()


def changing(draw: Function) -> Any:
    """Two calls' results, end to end."""
    first, second = repeated(draw, 2)
    if np.array_equal(first, second):
        raise Problem(
            "Two calls gave the very same result, so it is not random. Draw anew at each call, "
            "and do not set the seed inside your function.",
            "fixed",
        )
    return np.concatenate([first.ravel(), second.ravel()])


def fits(counts: Any, chances: Any) -> bool:
    """Whether each outcome came up about as often as its chance says."""
    counts, chances = np.asarray(counts), np.asarray(chances)
    expected = counts.sum() * chances
    return bool(np.all(abs(counts - expected) <= MARGIN * np.sqrt(expected * (1 - chances))))


def independent(values: Any) -> None:
    """No value may foretell the one at any distance after it."""
    centred = values - values.mean()
    echo = np.fft.irfft(abs(np.fft.rfft(centred)) ** 2, len(values))
    # At half the length, each pair is counted twice.
    echo = np.append(echo[: len(values) // 2], echo[len(values) // 2] / 2)
    if abs(echo[1:]).max() > (MARGIN + 0.5) * echo[0] / np.sqrt(len(values)):
        raise Problem(
            "The values follow a pattern, or repeat. Each element needs a random draw of its own.",
            "pattern",
        )
