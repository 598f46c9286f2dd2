"""Check a built site, with no network. Run it as ``python -m book.links FOLDER``."""

import sys
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit


class Page(HTMLParser):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.anchors = {"", "top"}  # A browser takes both for the top of any page.
        self.links: set[tuple[str, str]] = set()
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag: str, attributes: list[tuple[str, str | None]]) -> None:
        for name, value in attributes:
            if value and name == "id":
                self.anchors.add(value)
            elif value and name in ("href", "src") and not value.startswith("data:"):
                self.links.add((tag, value))


def problems(site: Path) -> Iterator[str]:
    """Links to a missing file or anchor, and whatever a page would load from another site."""
    site = site.resolve()
    files = {path for path in site.rglob("*") if path.is_file()}
    pages = {path: Page(path) for path in sorted(files) if path.suffix == ".html"}
    if site / "index.html" not in pages:
        yield f"{site} has no index.html."
    for path, page in pages.items():
        for tag, address in sorted(page.links):
            where = f"{path.relative_to(site).as_posix()}: {address}"
            link = urlsplit(address)
            if link.scheme or link.netloc:
                if tag != "a":
                    yield f"{where} would be loaded from the network."
                continue
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            if target not in files:
                yield f"{where} is not in the book."
            elif target in pages and unquote(link.fragment) not in pages[target].anchors:
                yield f"{where} names no anchor of that page."


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path(sys.argv[1]))) or None)
