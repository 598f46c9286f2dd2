"""The folder that ``tensorlab lab`` makes for a learner: finding it, and writing safely in it."""

import os
import shutil
import uuid
from pathlib import Path

# The file that marks a course folder. It records which chapters were copied there.
RECORD = ".tensorlab.json"
_ORIGINALS_IN_A_CLONE = Path(__file__).resolve().parents[2] / "notebooks"


def find() -> Path | None:
    """The course folder that this process is working in or beneath, if there is one."""
    try:
        here = Path.cwd()
    except FileNotFoundError:  # It has been deleted.
        return None
    if here == _ORIGINALS_IN_A_CLONE:  # Their saved outputs must not depend on anyone's work.
        return None
    return next((each for each in (here, *here.parents) if os.path.isfile(each / RECORD)), None)


def write_atomically(path: Path, content: bytes) -> None:
    """Write all of ``content`` or none of it, so that a full disk or a Ctrl-C costs nothing."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            if path.is_file():
                shutil.copymode(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
