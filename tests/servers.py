"""Waiting for a JupyterLab that a test has started."""

import json
import socket
import time


def wait_for_lab(process, runtime_folder, seconds=240):
    """Its record of port and token, once it answers. It writes the record before it listens."""
    deadline = time.monotonic() + seconds
    while process.poll() is None and time.monotonic() < deadline:
        # The page to open is written after the record, which is then complete.
        if list(runtime_folder.glob("jpserver-*-open.html")):
            (record,) = runtime_folder.glob("jpserver-*.json")
            about = json.loads(record.read_text())
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", about["port"])) == 0:
                    return about
        time.sleep(0.1)
    raise AssertionError(f"JupyterLab did not start; its exit status is {process.poll()}.")
