"""TensorFlow 1's ``tf.app``: read the flags, and call ``main``."""

import sys as _sys
from typing import Any as _Any

from absl import app as _app

import tensorlab.compat.v1.flags as flags


def run(main: _Any = None, argv: list[str] | None = None) -> None:
    """Call ``main``, or else the script's own, with the arguments that are no flags. Then exit.

    >>> import subprocess, sys
    >>> script = "import tensorlab.compat.v1 as tf; tf.app.run(lambda argv: print(argv[1:]))"
    >>> print(subprocess.getoutput(f'{sys.executable} -c "{script}" data.csv'))
    ['data.csv']
    """
    main = main or _sys.modules["__main__"].main
    _app.run(main, argv, flags_parser=lambda given: flags.FLAGS(given, known_only=True))  # type: ignore[operator]


__all__ = ["flags", "run"]
