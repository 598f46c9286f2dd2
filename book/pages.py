"""A Sphinx extension: the book's contents, and what a chapter needs where no kernel runs."""

import re
import shutil
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging

from tensorlab import learn

ROUTES = {
    "The core": (1, 2, 3, 4, 5, 6),
    "Kernels": (7, 8, 13, 16),
    "Models": (9, 10, 11, 12, 14, 15),
}
CHECK = re.compile(r"""learn\.exercise\(\s*["']([\w-]+)["']\s*\)\s*\.check\(""")
NO_ANSWER = "<b>Not started</b>"
SAVED_COPY = (
    '<p class="saved-copy">This page shows saved outputs. To run the cells, move the controls and '
    'check your answers, <a href="../index.html">install the course</a>.</p>'
)


def add_contents(app: Sphinx, name: str, source: list[str]) -> None:
    """List every page in the sidebar. Sphinx warns of a chapter that is on no route."""
    if name != app.config.root_doc:
        return
    pages = sorted(app.env.found_docs)
    notebooks = [page for page in pages if page.startswith("notebooks/")]

    def chapters(*numbers: int) -> list[str]:
        return [page for page in notebooks if int(Path(page).name[:2]) in numbers]

    groups = {"Start": chapters(0)}
    groups |= {route: chapters(*numbers) for route, numbers in ROUTES.items()}
    groups["Reference"] = [page for page in pages if page.startswith("docs/")]
    groups["Project"] = [page for page in pages if page == "CONTRIBUTING"]
    for caption, group in groups.items():
        lines = ["```{toctree}", ":hidden:", f":caption: {caption}", *group, "```"]
        source[0] += "\n\n" + "\n".join(lines) if group else ""


def _html(text: str) -> nodes.raw:
    return nodes.raw("", text, format="html", classes=["no-search"])


def _help(id: str) -> nodes.raw:
    exercise = learn.exercise(id)
    notes = {
        "Hint 1": exercise.hint(1),
        "Hint 2": exercise.hint(2),
        "Solution": exercise.solution(),
    }
    folds = "".join(
        f"<details><summary>{label}</summary>{note._repr_html_()}</details>"
        for label, note in notes.items()
    )
    return _html(f'<div class="exercise-help" data-exercise="{id}">{folds}</div>')


def adapt_chapter(app: Sphinx, document: nodes.document) -> None:
    """Fold each exercise's hints and solution below it, and drop the outputs that say nothing."""
    if not app.env.docname.startswith("notebooks/"):
        return
    document.next_node(nodes.section).insert(1, _html(SAVED_COPY))
    for cell in list(document.findall(nodes.container)):
        if cell.get("nb_element") != "cell_code":
            continue
        source, *outputs = cell.children
        for output in outputs:
            # The verdict on an empty answer, and the blank that a control leaves when saved.
            output[:] = [
                each for each in output if each.astext() and NO_ANSWER not in each.astext()
            ]
        cell[:] = [source, *filter(len, outputs)]
        for id in CHECK.findall(source.astext()):
            try:
                cell += _help(id)
            except ValueError as error:
                logging.getLogger(__name__).warning(str(error), location=cell)


def add_front_page(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        shutil.copy(app.outdir / f"{app.config.root_doc}.html", app.outdir / "index.html")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", add_contents)
    app.connect("doctree-read", adapt_chapter)
    app.connect("build-finished", add_front_page)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
