"""Pictures in the real JupyterLab: they follow its theme, and have alt text."""

import io

import nbformat
from PIL import Image
from playwright.sync_api import expect

CELLS = [
    "from tensorlab import learn\nlearn.explain(lambda x: x, [[1, 2], [3, 4]])",
    "learn.draw([1, 2])",
    "learn.plot([1, 2], width=200)",
    'learn.show_images(photo=learn.photo(), size=60, alt_text="Grace Hopper")',
]
EXECUTE = "async ([name, args]) => { await window.jupyterapp.commands.execute(name, args) }"


def is_dark(picture):
    """By a pixel of its margin, as the screen shows it."""
    return Image.open(io.BytesIO(picture.screenshot())).convert("L").getpixel((8, 20)) < 128


def test_pictures_follow_the_theme_and_have_alt_text(lab, open_notebook):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, lab.folder / "pictures.ipynb")
    page = open_notebook("pictures.ipynb")
    page.evaluate(EXECUTE, ["notebook:run-all-cells", {}])

    outputs = page.locator(".jp-OutputArea")
    photograph = outputs.get_by_alt_text("Grace Hopper. photo: a colour image, 600 rows")
    expect(photograph).to_be_visible()
    assert photograph.evaluate("async image => (await image.decode(), image.naturalWidth)") > 60

    pictures = [outputs.locator("svg[role=img]"), *outputs.locator("img[src*='svg+xml']").all()]
    assert len(pictures) == 3
    # The computer's own preference is set against the theme's, and must not matter.
    for theme, computer in (("Dark", "light"), ("Light", "dark")):
        page.emulate_media(color_scheme=computer)
        page.evaluate(EXECUTE, ["apputils:change-theme", {"theme": f"JupyterLab {theme}"}])
        expect(page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {theme}")
        expect(page.locator("#jupyterlab-splash")).to_have_count(0)
        assert [is_dark(picture) for picture in pictures] == [theme == "Dark"] * 3
