"""A real JupyterLab, started by ``tensorlab lab`` on this machine, and Chromium to look at it."""

import os
import secrets
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.servers import wait_for_lab

TIMEOUT_SECONDS = 240  # A slow machine compiles kernels while the test waits.


class Lab(NamedTuple):
    address: str
    token: str
    folder: Path


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    home, token = tmp_path_factory.mktemp("lab"), secrets.token_hex(16)
    places = ("JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "IPYTHONDIR")
    environment = os.environ | {name: str(home / name) for name in places}
    command = [
        Path(sys.executable).with_name("tensorlab"),
        *("lab", home / "course", "--no-compile", "--no-browser", "--allow-root", "--port=0"),
        f"--IdentityProvider.token={token}",
        "--LabApp.expose_app_in_browser=True",
        # Nothing is fetched from the internet.
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    with (home / "log").open("w") as log:
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
    try:
        about = wait_for_lab(server, home / "JUPYTER_RUNTIME_DIR", TIMEOUT_SECONDS)
        yield Lab(f"http://127.0.0.1:{about['port']}", token, home / "course")
    finally:
        server.terminate()
        server.wait(TIMEOUT_SECONDS)


@pytest.fixture(scope="session")
def browser():
    path = shutil.which("chromium")
    assert path, "The browser test needs Chromium on the PATH: apt install chromium."
    expect.set_options(timeout=TIMEOUT_SECONDS * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def open_notebook(lab, browser):
    context = browser.new_context(viewport={"width": 1300, "height": 1000})
    context.set_default_timeout(TIMEOUT_SECONDS * 1000)

    def open_notebook(name):
        page = context.new_page()
        workspace = secrets.token_hex(4)
        page.goto(f"{lab.address}/lab/workspaces/{workspace}/tree/{name}?token={lab.token}")
        page.wait_for_function(
            """() => window.jupyterapp?.shell.currentWidget?.sessionContext
                ?.session?.kernel?.status === "idle" """
        )
        return page

    yield open_notebook
    context.close()
