"""How long a learner waits: each chapter on an empty kernel cache, and then on a warm one."""

import os
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

import nbformat
from nbclient import NotebookClient


def timed_run(path):
    """The whole run's seconds, kernel start included, and each code cell's."""
    notebook, start = nbformat.read(path, as_version=4), time.perf_counter()
    NotebookClient(notebook, kernel_name="python3").execute()
    stamps = [cell.metadata.execution for cell in notebook.cells if cell.cell_type == "code"]
    ends = ("iopub.status.busy", "iopub.status.idle")
    spans = [[datetime.fromisoformat(stamp[end]) for end in ends] for stamp in stamps]
    return time.perf_counter() - start, [(idle - busy).total_seconds() for busy, idle in spans]


def main():
    print("| Chapter | Cold | Longest wait on compiling | Warm |\n| --- | --- | --- | --- |")
    for path in map(Path, sys.argv[1:] or sorted(Path("notebooks").glob("*.ipynb"))):
        with tempfile.TemporaryDirectory() as os.environ["NUMBA_CACHE_DIR"]:
            (cold, cold_cells), (warm, warm_cells) = timed_run(path), timed_run(path)
        waits = [first - second for first, second in zip(cold_cells, warm_cells, strict=True)]
        longest = f"{max(waits):.1f} s (cell {waits.index(max(waits)) + 1})"
        print(f"| {path.stem} | {cold:.0f} s | {longest} | {warm:.0f} s |", flush=True)


if __name__ == "__main__":
    main()
