"""The site that ``make book`` builds, opened from its folder with no server and no kernel."""

import io
import re
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

from book import links
from tensorlab import learn
from tests.browser.conftest import TIMEOUT_SECONDS

ROOT = Path(__file__).parents[2]
SITE = ROOT / "build" / "book"
NOTEBOOKS = [f"notebooks/{path.stem}" for path in sorted(ROOT.glob("notebooks/*.ipynb"))]
DOCS = [f"docs/{path.stem}" for path in sorted(ROOT.glob("docs/*.md"))]
PHONE = {"width": 360, "height": 740}


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test if a script fails or anything asks for the network."""
    assert (SITE / "index.html").exists(), "Run make book first."
    context, faults = browser.new_context(viewport={"width": 1400, "height": 900}), []
    context.route(re.compile("^http"), lambda route: (faults.append(route.request), route.abort()))
    context.set_default_timeout(TIMEOUT_SECONDS * 1000)
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error))

    def visit(name):
        page.goto((SITE / f"{name}.html").as_uri())
        return page

    yield visit
    context.close()
    assert faults == []


def is_dark(element):
    """By a pixel of its margin, as the screen shows it."""
    return Image.open(io.BytesIO(element.screenshot())).convert("L").getpixel((6, 20)) < 128


def test_the_contents_list_every_page_and_group_the_chapters_by_route(visit):
    contents = visit("index").locator(".sidebar-tree")
    listed = [link.get_attribute("href") for link in contents.locator("a").all()]
    assert sorted(listed) == sorted(f"{name}.html" for name in [*NOTEBOOKS, *DOCS, "CONTRIBUTING"])
    kernels = contents.locator(".caption:has-text('Kernels') + ul a").all_inner_texts()
    assert [title.split(".")[0] for title in kernels] == ["7", "8", "13", "16"]


def test_links_lead_between_docs_and_chapters(visit):
    page = visit("docs/gradients")
    page.locator("article a[href*='09_gradients']").first.click()
    expect(page.locator("h1")).to_contain_text("9. Variables and gradients")
    page.locator("article a[href*='10_tensorflow1']").first.click()
    expect(page.locator("h1")).to_contain_text("10. Reading TensorFlow 1")


def test_search_finds_a_chapter_and_an_entry_of_the_api(visit):
    page = visit("index")
    page.get_by_placeholder("Search").fill("reshape")
    page.keyboard.press("Enter")
    results = page.locator("#search-results")
    expect(results).to_contain_text("Search finished")
    expect(results.get_by_role("link", name="4. Shape manipulation", exact=True)).to_be_visible()
    results.get_by_role("link", name="API reference > tl.reshape", exact=True).click()
    expect(page.locator(":target")).to_contain_text("tl.reshape(tensor, shape")


def test_an_explain_picture_answers_the_pointer(visit):
    picture = visit("notebooks/00_start").locator(".cell_output svg[role=img]").first
    picture.locator("text.v", has_text="6").last.hover()
    expect(picture).to_have_attribute("aria-label", re.compile(r"result\[2, 1\].* x\[1, 2\]"))


def test_a_control_shows_its_saved_picture_and_no_blank(visit):
    output = visit("notebooks/04_shapes").locator(".cell_output:has(.tl-caption)").first
    expect(output.locator(".output").first).to_contain_text("Controls: ")
    expect(output.get_by_role("img")).to_be_visible()


def test_hints_and_the_solution_unfold_one_at_a_time(visit):
    folds = visit("notebooks/05_broadcasting").locator("[data-exercise=times-table]")
    exercise = learn.exercise("times-table")
    notes = {
        "Hint 1": exercise.hint(1),
        "Hint 2": exercise.hint(2),
        "Solution": exercise.solution(),
    }
    for label, note in notes.items():
        words = str(note).splitlines()[-1].replace("`", "")
        assert words not in folds.inner_text()
        folds.locator("summary", has_text=label).click()
        assert words in folds.inner_text()
    assert "def times_table(a, b):" in folds.inner_text()


@pytest.mark.parametrize("name", NOTEBOOKS[1:])
def test_every_exercise_has_its_help(name):
    found = re.findall(r'data-exercise="(.+?)"', (SITE / f"{name}.html").read_text("utf-8"))
    assert sorted(found) == sorted(each.id for each in learn.exercises(int(Path(name).name[:2])))


@pytest.mark.parametrize("computer", ["light", "dark"])
def test_pictures_and_code_follow_the_switch_whatever_the_computer_prefers(visit, computer):
    page = visit("notebooks/04_shapes")
    page.emulate_media(color_scheme=computer)
    kinds = (".cell_output svg[role=img]", ".cell_output img[src*='svg+xml']", ".cell_input pre")
    seen = set()
    for _ in range(3):
        page.locator(".theme-toggle:visible").click()
        theme = page.locator("body").get_attribute("data-theme")
        seen.add(theme)
        dark = theme.replace("auto", computer) == "dark"
        assert [is_dark(page.locator(kind).first) for kind in kinds] == [dark] * 3
    assert seen == {"auto", "light", "dark"}


def test_every_page_fits_a_phone(visit):
    visit("index").set_viewport_size(PHONE)
    # The theme clips what sticks out, so the page's own width would show nothing.
    spare = """() => {
        document.querySelectorAll("details").forEach(fold => fold.open = true);
        const article = document.querySelector("article");
        return innerWidth - article.getBoundingClientRect().left - article.scrollWidth;
    }"""
    assert [name for name in ["index", *NOTEBOOKS, *DOCS] if visit(name).evaluate(spare) < 0] == []


@pytest.mark.parametrize(
    ("html", "problem"),
    [
        ('<a href="a%20b/page.html#here">', None),
        ('<a href="https://example.org/#anywhere">', None),
        ('<a href="gone.html">', "is not in the book"),
        ('<a href="../outside.html">', "is not in the book"),
        ('<img src="gone.png">', "is not in the book"),
        ('<a href="#here">', "names no anchor"),
        ('<a href="a%20b/page.html#there">', "names no anchor"),
        ('<script src="//example.org/a.js"></script>', "from the network"),
    ],
)
def test_the_link_check(tmp_path, html, problem):
    site = tmp_path / "site"
    (site / "a b").mkdir(parents=True)
    (tmp_path / "outside.html").touch()
    (site / "a b" / "page.html").write_text('<a id="here" href="../index.html">', "utf-8")
    (site / "index.html").write_text(html, "utf-8")
    assert [problem in line for line in links.problems(site)] == ([True] if problem else [])
