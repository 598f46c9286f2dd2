"""tensorlab as a user gets it: in a new environment, far from the checkout."""

import os
import shutil
import subprocess
import sys
import urllib.error
import urllib.request
import zipfile
from pathlib import Path

import pytest

from tests.servers import wait_for_lab

CHECKOUT = Path(__file__).parents[2]
CHAPTERS = sorted(path.name for path in (CHECKOUT / "notebooks").glob("*.ipynb"))
MODULE_ALONE = """
import importlib.util
import tensorlab as tl, tensorlab.compat.v1
from tensorlab import learn, text

assert "site-packages" in tl.__file__
assert not any(map(importlib.util.find_spec, ["scipy", "matplotlib", "IPython", "tqdm"]))
sparse = tl.SparseTensor([[0, 1], [1, 0]], [2.0, 3.0], [2, 2])
assert tl.sparse.sparse_dense_matmul(sparse, tl.eye(2)).numpy().tolist() == [[0, 2], [3, 0]]
assert float(tl.reduce_sum(tl.linalg.inv(tl.eye(200)) @ tl.ones([200, 200]))) == 40000
assert text.interleave_keys(3, 5) == 27
assert "42" in str(learn.draw(tl.constant([42])))
"""


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, CHECKOUT)
    (path,) = folder.glob("*.whl")
    return path


def test_the_wheel_holds_the_chapters_and_the_types_and_no_more(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    extras = {name for name in names if not name.endswith(".py") and ".dist-info/" not in name}
    chapters = {f"tensorlab/_chapters/{name}" for name in CHAPTERS}
    assert extras == {"tensorlab/py.typed", "tensorlab/_learn/pictures/picking.js", *chapters}
    assert all(name.startswith("tensorlab") for name in names)


def _status(url):
    try:
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).status
    except urllib.error.HTTPError as error:
        return error.code


def _check_lab(tensorlab, home, environment):
    with (home / "lab.log").open("w") as log:
        command = [tensorlab, "lab", "course", "--no-browser", "--allow-root"]
        lab = subprocess.Popen(command, cwd=home, env=environment, stdout=log, stderr=log)
    try:
        server = wait_for_lab(lab, home / "runtime", 900)
        assert server["hostname"] in ("127.0.0.1", "localhost") and server["token"]
        chapter = f"http://127.0.0.1:{server['port']}/api/contents/{CHAPTERS[1]}"
        assert (_status(chapter), _status(f"{chapter}?token={server['token']}")) == (403, 200)
    finally:
        lab.terminate()
        lab.wait(60)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_module_alone_and_then_the_course(source, wheel, tmp_path):
    # Older pips take no git URL that lacks a host.
    repository = "git+" + CHECKOUT.as_uri().replace("file://", "file://localhost")
    url = wheel.as_uri() if source == "wheel" else repository
    call(sys.executable, "-m", "venv", tmp_path / "venv")
    programs = tmp_path / "venv" / "bin"
    environment = {
        **os.environ,
        "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
        "JUPYTER_RUNTIME_DIR": str(tmp_path / "runtime"),
    }
    here = {"cwd": tmp_path, "env": environment}

    call(programs / "pip", "install", f"tensorlab @ {url}", **here)
    call(programs / "python", "-c", MODULE_ALONE, **here)

    call(
        programs / "pip",
        "install",
        "--no-compile",
        f"tensorlab[notebooks] @ {url}",
        "nbval",
        "pytest-xdist",
        **here,
    )
    _check_lab(programs / "tensorlab", tmp_path, environment)
    assert sorted(path.name for path in (tmp_path / "course").glob("*.ipynb")) == CHAPTERS
    # The copies have no outputs to compare, and the installed originals do.
    (originals,) = (tmp_path / "venv").glob("lib/*/site-packages/tensorlab/_chapters")
    shutil.copytree(originals, tmp_path / "originals")
    call(
        programs / "pytest",
        "-n",
        "auto",
        "--dist",
        "loadscope",
        "--nbval",
        "--nbval-current-env",
        "originals",
        **here,
    )
