"""``tensorlab run``: run a script as Python would, with our modules standing for TensorFlow."""

import ast
import builtins
import os
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType, TracebackType

from tensorlab._cli.installation import CommandError
from tensorlab.compat import _stand_ins, v1


def run(arguments: list[str], as_v1: bool) -> int:
    """``arguments`` are the script's ``sys.argv``. Its ``SystemExit`` passes through."""
    path = Path(arguments[0])
    if path.suffix == ".ipynb":
        raise CommandError(
            f"{path} is a notebook. Make a script of it with `jupyter nbconvert --to script`."
        )
    source = path.read_bytes()
    _stand_ins.StandIns(as_v1).install()
    if as_v1:
        v1.disable_v2_behavior()
    file = os.path.abspath(path)
    # runpy would put the old __main__ back, too soon for the script's threads and atexit functions.
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(
        __file__=file, __builtins__=builtins, __loader__=SourceFileLoader("__main__", file)
    )
    sys.argv = arguments
    if not sys.flags.safe_path:
        sys.path[0] = str(path.resolve().parent)
    try:
        exec(compile(source, file, "exec"), vars(main))
    except (Exception, KeyboardInterrupt) as error:
        if not as_v1 and "--v1" not in str(error) and _needs_v1(source, error):
            error.add_note(_stand_ins.ADD_V1)
        error.__traceback__ = _without_our_frames(error.__traceback__)
        sys.excepthook(type(error), error, error.__traceback__)
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    return 0


def _without_our_frames(traceback: TracebackType | None) -> TracebackType | None:
    kept = None
    entries = []
    while traceback is not None:
        entries.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(entries):
        module = entry.tb_frame.f_globals.get("__name__") or ""
        if module not in (__name__, _stand_ins.__name__) and "importlib" not in module:
            kept = TracebackType(kept, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return kept


def _needs_v1(source: bytes, error: BaseException) -> bool:
    """An old script may trip before its first old name, as on an argument or a check of the version."""
    if isinstance(error, SyntaxError | KeyboardInterrupt):
        return False
    nodes = list(ast.walk(ast.parse(source)))
    names = {
        node.asname or node.name
        for node in nodes
        if isinstance(node, ast.alias) and node.name == "tensorflow"
    }
    paths = [ast.unparse(node).split(".") for node in nodes if isinstance(node, ast.Attribute)]
    used = {tuple(parts[1:3]) for parts in paths if parts[0] in names}
    # With `import tensorflow.compat.v1`, the names are all there, and only graph mode is missing.
    return "disable_v2_behavior()" in str(error) or any(
        _stand_ins.is_only_in_v1(list(parts)) for parts in used
    )
