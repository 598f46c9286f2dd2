"""Python source, highlighted for a notebook."""

from html import escape

CODE_FONT = "font-family:Menlo,Consolas,DejaVu Sans Mono,monospace;font-size:13px"
# Middle tones, which can be read on a white page and on a black one.
COLOURS = {
    "Comment": "#57808a",
    "String": "#c2503a",
    "Keyword": "#2e8b3d",
    "Number": "#2e8b3d",
    "Function": "#2b7fd0",
    "Decorator": "#a55fd0",
}


def highlighted(code: str) -> str:
    """HTML with inline styles alone, which is all that an untrusted notebook keeps."""
    from pygments.lexers import PythonLexer

    runs: list[list[str]] = []
    for token, words in PythonLexer().get_tokens(code):
        kind = (
            "Keyword"
            if "Word" in tuple(token)
            else next((k for k in COLOURS if k in tuple(token)), "")
        )
        if runs and runs[-1][0] == kind:
            runs[-1][1] += words
        else:
            runs.append([kind, words])
    body = "".join(
        f'<span style="color:{COLOURS[kind]}">{escape(words)}</span>' if kind else escape(words)
        for kind, words in runs
    )
    frame = "border-left:3px solid #56b4e9;padding:6px 12px;margin:6px 0;overflow-x:auto"
    # Without word-break, JupyterLab would split words.
    lines = "white-space:pre-wrap;word-break:normal;line-height:1.35"
    return f'<pre style="{frame};{lines};{CODE_FONT}">{body.rstrip()}</pre>'
