"""The docs' plain Python blocks, which need more than a doctest has."""

import re
from pathlib import Path


def recipe(page):
    """Run a page's ``python`` blocks as one script, and return the names that it defines."""
    markdown = (Path(__file__).parents[1] / "docs" / page).read_text("utf-8")
    names = {"__name__": "__main__"}
    for block in re.findall(r"^```python\n(.*?)^```", markdown, re.MULTILINE | re.DOTALL):
        exec(compile(block, page, "exec"), names)
    return names
