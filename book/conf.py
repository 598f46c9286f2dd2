"""Sphinx's settings for ``make book``. The source folder is the root of the repository."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

project = html_title = "tensorlab"
extensions = ["myst_nb", "sphinx_copybutton", "book.pages"]

root_doc = "README"
include_patterns = ["README.md", "CONTRIBUTING.md", "docs/*.md", "notebooks/*.ipynb"]
exclude_patterns = [".*", "build"]  # So that the environments are not even walked.

nb_execution_mode = "off"
nb_merge_streams = True
nb_render_error_lexer = "none"  # An error's message is prose, not code.
myst_heading_anchors = 6  # Links name headings as GitHub does.
smartquotes = False  # It would turn a flag's two hyphens into a dash.
highlight_language = "none"

html_theme = "furo"
html_static_path = ["static"]
html_css_files = ["book.css"]
html_copy_source = html_use_index = html_show_copyright = False
html_show_search_summary = False  # A browser cannot fetch the excerpts from a folder on disk.
copybutton_exclude = ".gp, .go"  # Prompts, and what an example prints.
