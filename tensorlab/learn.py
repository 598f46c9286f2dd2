"""Tools for the course: drawing, explaining, reading kernels, exercises and sample data."""

from tensorlab._learn.draw import draw
from tensorlab._learn.exercises.catalogue import exercise, exercises
from tensorlab._learn.explain import explain
from tensorlab._learn.explore import explore
from tensorlab._learn.images import show_images
from tensorlab._learn.plot import plot
from tensorlab._learn.replacing import use_kernel
from tensorlab._learn.samples import corpus, photo, terrain
from tensorlab._learn.source import source
from tensorlab._learn.tracing.trace import trace_cuda

__all__ = [
    "corpus",
    "draw",
    "exercise",
    "exercises",
    "explain",
    "explore",
    "photo",
    "plot",
    "show_images",
    "source",
    "terrain",
    "trace_cuda",
    "use_kernel",
]
