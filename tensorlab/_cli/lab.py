"""``tensorlab lab``: copy the chapters, compile their kernels, and open JupyterLab."""

import os
import shutil
import sysconfig
import threading
from pathlib import Path

from tensorlab._cli import compiling, copies, installation
from tensorlab._learn import course_folder

DEFAULT_FOLDER = "tensorlab-course"


def split_arguments(arguments: list[str]) -> tuple[Path, list[str]]:
    """The folder, and JupyterLab's flags. In ``--port 9000`` the number is not a folder."""
    from jupyterlab.labapp import LabApp

    switches = {name for key in LabApp.flags for name in ([key] if isinstance(key, str) else key)}
    for at, word in enumerate(arguments):
        before = arguments[at - 1] if at else ""
        is_value = (
            before.startswith("-") and "=" not in before and before.lstrip("-") not in switches
        )
        if not word.startswith("-") and not is_value:
            return Path(word).expanduser(), arguments[:at] + arguments[at + 1 :]
    return course_folder.find() or Path(DEFAULT_FOLDER), arguments


def server_flags(folder: Path, first_page: str, flags: list[str]) -> list[str]:
    """Ours, but for any that the user has set. The token is left as JupyterLab has it: on."""
    given = {flag.partition("=")[0].lstrip("-") for flag in flags}
    ours = [
        # Said aloud, so that a line in some old configuration file cannot open the server up.
        ("ServerApp.ip", "ip", "127.0.0.1"),
        ("ServerApp.root_dir", "notebook-dir", str(folder.resolve())),
        ("LabApp.default_url", "", f"/lab/tree/{first_page}"),
    ]
    return [f"--{name}={value}" for name, alias, value in ours if not given & {name, alias}] + flags


def _trust(originals: list[Path]) -> None:
    """JupyterLab distrusts a notebook that is not signed, and strips the pictures that it is saved
    with. An edited copy has other content, so this vouches for nothing but our own.
    """
    import nbformat
    from nbformat.sign import NotebookNotary

    notary = NotebookNotary()
    for original in originals:
        notary.sign(nbformat.reads(copies.without_outputs(original.read_bytes()), as_version=4))
    notary.store.close()


def _put_command_on_path() -> str | None:
    """For JupyterLab's terminals and ``!`` lines. Returns advice if the user's own shell lacks it."""
    scripts = sysconfig.get_path("scripts")
    ours, found = shutil.which("tensorlab", path=scripts), shutil.which("tensorlab")
    if ours is None or (found and os.path.samefile(ours, found)):
        return None
    os.environ["PATH"] = os.pathsep.join([scripts, *os.get_exec_path()])
    return (
        "The `tensorlab` command works inside JupyterLab. In this terminal, type its full name:\n"
        f"  {installation.quoted(ours)}"
    )


def run(arguments: list[str], compile_ahead: bool, open_lab: bool) -> int:
    installation.require_notebooks_extra()
    from jupyterlab.labapp import LabApp

    folder, flags = split_arguments(arguments)
    originals = installation.chapters()
    news = copies.update(originals, folder)
    if (folder / DEFAULT_FOLDER / course_folder.RECORD).is_file():
        news.append(f"It holds a second copy, {DEFAULT_FOLDER}, which may have some of your work.")
    if advice := _put_command_on_path():
        news.append(advice)
    print(f"Your copy of the course is in {folder.resolve()}", *news, sep="\n", flush=True)
    _trust(originals)
    compiler = compiling.Compiler(originals if compile_ahead else [])
    try:
        if not open_lab:
            compiler.compile_all()
            return 0
        # Nobody should wait for chapter 12 before starting chapter 1.
        while compiler.waiting and compiler.waiting[0] in originals[:2]:
            compiler.compile_next()
        if compiler.waiting:
            print("The later chapters will compile while you work.", flush=True)
        threading.Thread(target=lambda: compiler.compile_all(behind=True), daemon=True).start()
        LabApp.launch_instance(server_flags(folder, originals[0].name, flags))
    finally:
        compiler.stop()
    return 0
