"""What the drawing tools return: something that a notebook shows and ``print`` describes."""

from base64 import b64encode
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tensorlab._learn.pictures import svg


class Display:
    """HTML for a notebook, and text for everywhere else."""

    def __init__(self, text: str, html: str) -> None:
        self._text, self._html = text, html

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return self._html


def _image(address: str, alt: str) -> str:
    words = escape(svg.printable(alt))
    return f'<img alt="{words}" style="max-width:100%;height:auto" src="{address}">'


class Picture(Display):
    """A diagram. ``print`` gives its text form, and ``save`` writes it as an SVG file."""

    def __init__(self, figure: svg.Figure, alt: str, text: str | None = None) -> None:
        self._figure, self._alt, self._svg = figure, alt, svg.document(figure, alt)
        # JupyterLab drops SVG from a notebook that it does not trust yet, but keeps an <img>.
        address = "data:image/svg+xml," + quote(self._svg, safe=" '=/:;,(){}[]@")
        super().__init__(alt if text is None else text, _image(address, alt))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the picture to an SVG file."""
        Path(path).write_text(self._svg + "\n", encoding="utf-8")


class Photograph(Display):
    """Pixels. ``print`` describes them, and ``save`` writes them as a PNG file."""

    def __init__(self, png: bytes, text: str, alt: str) -> None:
        self._png, self._alt = png, alt
        # JupyterLab gives a plain PNG output no alt text. Exports to PDF read nothing else.
        super().__init__(text, _image("data:image/png;base64," + b64encode(png).decode(), alt))

    def _repr_png_(self) -> tuple[bytes, dict[str, Any]]:
        return self._png, {"alt": self._alt}

    def save(self, path: str | PathLike[str]) -> None:
        """Write the picture to a PNG file."""
        Path(path).write_bytes(self._png)
