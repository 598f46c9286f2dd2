"""Running someone's cells in a Jupyter kernel, and learning which exercises they passed."""

import ast
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from queue import Empty
from typing import Any

from tensorlab._learn.exercises import catalogue, progress

_START_SECONDS = 120.0
_START = f"__import__('importlib').import_module({progress.__name__!r}).keep_in_memory()"
# Asks the checker itself, so that nothing a notebook prints or has saved can count.
_ASK = (
    "__import__('json').dumps(getattr("
    f"__import__('sys').modules.get({catalogue.__name__!r}), 'CHECKED', {{}}))"
)


class Stuck(Exception):
    """The kernel has died or is not answering. The message completes "cell 3 ..."."""


class Kernel:
    def __init__(self, manager: Any, client: Any) -> None:
        self._manager, self._client = manager, client

    def _execute(self, code: str, seconds: float, **options: Any) -> dict[str, Any]:
        deadline = time.monotonic() + seconds
        request = self._client.execute(code, allow_stdin=False, stop_on_error=False, **options)
        while time.monotonic() < deadline:
            try:
                reply = self._client.get_shell_msg(timeout=0.2)
            except Empty:
                if not self._manager.is_alive():
                    raise Stuck("crashed the kernel") from None
            else:
                if reply["parent_header"].get("msg_id") == request:
                    return reply["content"]
        raise Stuck(f"timed out after {seconds:g} s")

    def run(self, code: str, seconds: float) -> bool:
        """Whether the cell ran without an error."""
        reply = self._execute(code, seconds, store_history=True)
        if any(payload.get("source") == "ask_exit" for payload in reply.get("payload", [])):
            raise Stuck("stopped the kernel")
        return reply["status"] == "ok"

    def checked(self, seconds: float) -> dict[str, bool]:
        reply = self._execute("", seconds, silent=True, user_expressions={"checked": _ASK})
        try:
            text = reply["user_expressions"]["checked"]["data"]["text/plain"]
            return dict(json.loads(ast.literal_eval(text)))
        except (KeyError, ValueError, TypeError, SyntaxError):
            raise Stuck("broke the kernel") from None


@contextmanager
def fresh_kernel() -> Iterator[Kernel]:
    """This Python, whatever kernel a notebook names, in an empty folder of its own."""
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import KernelManager

    manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        manager.start_kernel(
            cwd=scratch,
            extra_arguments=["--HistoryManager.enabled=False"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        client = manager.client()
        try:
            # Outputs are not listened to, so a cell that prints without end costs us nothing.
            client.start_channels(iopub=False, stdin=False, hb=False, control=False)
            kernel = Kernel(manager, client)
            if not kernel.run(_START, _START_SECONDS):
                raise Stuck("could not import tensorlab")
            yield kernel
        finally:
            manager.shutdown_kernel(now=True)
            client.stop_channels()
