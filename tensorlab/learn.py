"""Tools for the course: drawing, explaining, reading kernels, exercises and sample data."""

from tensorlab._learn.draw import draw
from tensorlab._learn.exercises.catalogue import exercise, exercises
from tensorlab._learn.explore import explore
from tensorlab._learn.images import show_images
from tensorlab._learn.plot import plot

__all__ = [
    "draw",
    "exercise",
    "exercises",
    "explore",
    "plot",
    "show_images",
]
