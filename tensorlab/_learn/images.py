"""``show_images``: tensors as pixels."""

import io
import textwrap
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from tensorlab._kernels import Array
from tensorlab._learn.draw import values_of
from tensorlab._learn.pictures import svg
from tensorlab._learn.pictures.display import Photograph
from tensorlab._learn.pictures.grid import spell
from tensorlab._learn.pictures.summary import CHUNK, summary

MOUNT, INK, DIM = "#22272e", "#e6edf3", "#9da7b3"  # A dark mount suits a light page and a dark one.
MOST_IN_BATCH = 256
GAP = 14
NOT_FINITE = (255, 0, 255)  # Magenta, which neither a map nor a grey image has.


class Rendering(NamedTuple):
    pixels: Any
    scale: tuple[float, float] | None  # The ends of a map's colour scale.
    description: str
    note: str  # What the pixels cannot show.


def show_images(
    *images: Any,
    limits: tuple[float, float] | None = None,
    size: int = 220,
    alt_text: str = "",
    **named: Any,
) -> Photograph:
    """Show tensors as images side by side, each about ``size`` pixels long. A keyword is a title.

    (height, width, 3) is a colour image, 0 to 255 in integers and 0 to 1 in floats; a float
    image with values above 2 is read as 0 to 255. (height, width) is grey if it is uint8 or bool,
    and otherwise a map, coloured from its least value to its greatest or across ``limits``. A batch
    (count, height, width, channels) is laid out as a sheet, and (rows, columns, height, width,
    channels) as that grid. ``alt_text`` says what is to be seen, for those who cannot see it.

    >>> from tensorlab import learn
    >>> print(learn.show_images(photo=learn.photo(), terrain=learn.terrain()))
    photo: (600, 512, 3) uint8; terrain: (344, 403) float32
    """
    from PIL import Image, ImageDraw, ImageFont

    titled = [*(("", image) for image in images), *named.items()]
    if not titled:
        raise TypeError("show_images needs an image, as in show_images(photo=learn.photo()).")
    with (files("matplotlib") / "mpl-data/fonts/ttf/DejaVuSansMono.ttf").open("rb") as file:
        font = ImageFont.truetype(file, 12)
    panels, lines, descriptions = [], [], []
    for name, image in titled:
        values = values_of(image)
        pixels, scale, description, note = _render(values, limits, size)
        details = f"{values.shape} {values.dtype.name}"
        before, after = f"{name}: " * bool(name), f" ({note})" * bool(note)
        lines.append(before + details + after)
        descriptions.append(before + description + after)
        top = 36 if named else 20
        width = max(pixels.width, svg.text_width(name), svg.text_width(details))
        notes = textwrap.wrap(note, int(width / 7.3))
        bottom = top + pixels.height + 20 * bool(scale)
        panel = Image.new("RGB", (width, bottom + 18 * len(notes)), MOUNT)
        panel.paste(pixels, (0, top))
        pen = ImageDraw.Draw(panel)
        pen.text((0, 0), svg.printable(name), INK, font)
        pen.text((0, top - 20), details, DIM, font)
        for number, words in enumerate(notes):
            pen.text((0, bottom + 3 + 18 * number), words, DIM, font)
        if scale:
            y, (low, high) = (
                top + pixels.height + 6,
                (spell(end).removesuffix(".") for end in scale),
            )
            left, right = svg.text_width(low) + 5, width - svg.text_width(high) - 5
            ramp = _colours(np.tile(np.linspace(0, 1, max(right - left, 1)), (8, 1)))
            panel.paste(Image.fromarray(ramp), (left, y + 3))
            pen.text((0, y), low, DIM, font)
            pen.text((right + 5, y), high, DIM, font)
        panels.append(panel)

    layout = svg.row(
        [
            svg.Figure(p.width, p.height, boxes={n: svg.Box(0, 0, *p.size)})
            for n, p in enumerate(panels)
        ],
        GAP,
    )
    sheet = Image.new("RGB", (int(layout.width) + 2 * GAP, int(layout.height) + 2 * GAP), MOUNT)
    for panel, box in zip(panels, layout.boxes.values(), strict=True):
        sheet.paste(panel, (int(box.x) + GAP, int(box.y) + GAP))
    png = io.BytesIO()
    # Dropping two bits that the eye cannot see makes the file about a third smaller.
    sheet.point(lambda level: level & ~3 | 2).save(png, "PNG")
    alt = f"{alt_text.rstrip('. ')}. " * bool(alt_text) + "; ".join(descriptions)
    return Photograph(png.getvalue(), "; ".join(lines), alt)


def _colours(shares: Array) -> Array:
    from matplotlib import colormaps

    return colormaps["viridis"](shares, bytes=True)[..., :3]


def _render(values: Array, limits: Any, size: int) -> Rendering:
    from PIL import Image

    shape = values.shape
    values = values[..., None] if values.ndim == 2 else values
    if values.ndim not in (3, 4, 5) or values.shape[-1] not in (1, 3) or not values.size:
        raise ValueError(
            f"show_images needs (height, width), or (height, width, channels) with 1 or 3 "
            f"channels last, or a batch of those, and got {shape}. Transpose the channels to the "
            "end, or use learn.draw."
        )
    if values.dtype.kind not in "biuf":
        raise TypeError(f"show_images needs real numbers, and got {values.dtype}. Use learn.draw.")
    if values.ndim == 5:
        columns, batch = values.shape[1], values.reshape(-1, *values.shape[2:])
    else:
        batch = values.reshape(-1, *values.shape[-3:])
        columns = int(np.ceil(np.sqrt(len(batch))))
    if len(batch) > MOST_IN_BATCH:
        raise ValueError(
            f"show_images shows up to {MOST_IN_BATCH} images of a batch, and shape {shape} holds "
            f"{len(batch):,}. Slice it first."
        )
    rows, (height, width) = -(-len(batch) // columns), batch.shape[1:3]
    zoom = size / max(rows * height, columns * width)
    found = summary(values)
    least, greatest = found.ends or (0, 1)
    is_map = batch.shape[-1] == 1 and bool(limits or values.dtype not in (np.uint8, np.bool_))
    unit = values.dtype.kind == "b" or (values.dtype.kind == "f" and greatest <= 2)
    low, high = limits or ((least, greatest) if is_map else (0, 1 if unit else 255))
    skip = max(1, int(0.25 / zoom))  # A huge image is sampled, so that it is never copied whole.
    shares = (batch[:, ::skip, ::skip].astype(np.float64) - low) / (high - low or 1)
    shares = np.nan_to_num(shares).clip(0, 1)
    if is_map:
        pixels = _colours(shares[..., 0])
    else:
        pixels = np.broadcast_to((255 * shares).round(), (*shares.shape[:3], 3)).astype(np.uint8)

    description = (
        f"a {'map' if is_map else 'grey image' if batch.shape[-1] == 1 else 'colour image'}"
    )
    description += f", {height:,} rows by {width:,} columns" + f", {found.range}" * is_map * bool(
        found.ends
    )
    if len(batch) > 1:
        description = f"a sheet of {len(batch)}, each {description}"
    notes = [f"{', '.join(found.not_finite)} in magenta"] * bool(found.not_finite)
    slack = abs(high - low) / 255  # Less than one level cannot be seen.
    if found.ends and (least < min(low, high) - slack or greatest > max(low, high) + slack):
        notes.append(f"{found.range}, clipped at {low:g} and {high:g}")
    notes += [f"1 row and column in {skip} sampled"] * (skip > 1)

    zoom = int(zoom) if zoom >= 2 else zoom
    width, height = max(1, round(width * zoom)), max(1, round(height * zoom))
    sheet = Image.new("RGB", (columns * (width + 2) - 2, rows * (height + 2) - 2), MOUNT)
    for number, each in enumerate(pixels):
        # Enlarged pixels stay square, so that they can be counted.
        method = Image.Resampling.NEAREST if zoom >= 1 else Image.Resampling.BOX
        tile = Image.fromarray(each).resize((width, height), method)
        if found.not_finite:
            tile.paste(NOT_FINITE, mask=_not_finite(batch[number], width, height))
        sheet.paste(tile, (number % columns * (width + 2), number // columns * (height + 2)))
    return Rendering(sheet, (low, high) if is_map else None, description, "; ".join(notes))


def _not_finite(image: Array, width: int, height: int) -> Any:
    """A mask of this size, in which a single NaN or infinity survives any shrinking."""
    from PIL import Image

    rows, columns = image.shape[:2]
    mask, band = np.zeros((min(rows, height), min(columns, width)), bool), -(-CHUNK // columns)
    for start in range(0, rows, band):
        i, j, _ = np.nonzero(~np.isfinite(image[start : start + band]))
        mask[(start + i) * len(mask) // rows, j * mask.shape[1] // columns] = True
    return Image.fromarray(mask).resize((width, height), Image.Resampling.NEAREST)
