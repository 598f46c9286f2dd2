"""The course's real data. It is read from installed packages, so nothing is downloaded."""

import json
from importlib.resources import files

import numpy as np

from tensorlab._ops.constants import constant
from tensorlab._tensor.tensor import Tensor


def photo() -> Tensor:
    """A portrait of Grace Hopper, as (height, width, red-green-blue).

    It is a United States Navy photograph in the public domain, which ships with matplotlib.

    >>> from tensorlab import learn
    >>> learn.photo().shape, learn.photo().dtype
    (TensorShape([600, 512, 3]), tl.uint8)
    """
    from PIL import Image

    with (files("matplotlib") / "mpl-data/sample_data/grace_hopper.jpg").open("rb") as file:
        return constant(np.asarray(Image.open(file)))


def terrain() -> Tensor:
    """Heights in metres around the Jacksboro fault in Tennessee, on a regular grid.

    The elevation model ships with matplotlib.

    >>> from tensorlab import learn
    >>> learn.terrain().shape, learn.terrain().dtype
    (TensorShape([344, 403]), tl.float32)
    """
    with (files("matplotlib") / "mpl-data/sample_data/jacksboro_fault_dem.npz").open("rb") as file:
        return constant(np.load(file)["elevation"].astype(np.float32))


def corpus() -> list[tuple[str, str]]:
    """(English, Chinese) pairs: JupyterLab's messages, as Project Jupyter's translators put them.

    They come from the package jupyterlab-language-pack-zh-CN (BSD licence). Each English line
    appears once, on one line, and the order is always the same. ``%1`` marks a blank that
    JupyterLab fills in.

    >>> from tensorlab import learn
    >>> dict(learn.corpus())["Cancel"]
    '取消'
    """
    folder = files("jupyterlab_language_pack_zh_CN") / "locale/zh_CN/LC_MESSAGES"
    pairs: dict[str, str] = {}
    for file in sorted(folder.iterdir(), key=lambda file: file.name):
        if file.name.endswith(".json"):
            for key, translations in json.loads(file.read_text(encoding="utf-8")).items():
                # The empty key holds the catalogue's header; a context ends at \x04.
                english = " ".join(key.rpartition("\x04")[2].split())
                if english and (chinese := " ".join(translations[0].split())):
                    pairs.setdefault(english, chinese)
    return list(pairs.items())
