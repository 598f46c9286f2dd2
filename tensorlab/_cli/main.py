"""Reading the command line."""

import argparse
import io
import math
import sys
from pathlib import Path

import tensorlab
from tensorlab._cli import doctor, grade, lab, script
from tensorlab._cli.installation import CommandError


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not seconds > 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
    return seconds


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tensorlab", description="A course on tensors. Start with `tensorlab lab`."
    )
    parser.add_argument("--version", action="version", version=f"tensorlab {tensorlab.__version__}")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")

    opening = commands.add_parser(
        "lab",
        allow_abbrev=False,
        help="open your own copy of the course in JupyterLab",
        usage="%(prog)s [DIR] [--no-compile] [--prepare] [JupyterLab's flags]",
        description="Copy the chapters to DIR, never over your edits; compile their kernels; open "
        "JupyterLab. DIR defaults to the course folder that you are in, or else to "
        f"./{lab.DEFAULT_FOLDER}. Any other flag, such as --no-browser or --port 9000, goes to "
        "JupyterLab.",
    )
    opening.add_argument(
        "--no-compile", action="store_true", help="leave each kernel to compile at its first call"
    )
    opening.add_argument(
        "--prepare", action="store_true", help="copy and compile, but do not open JupyterLab"
    )

    running = commands.add_parser(
        "run",
        allow_abbrev=False,
        help="run a TensorFlow or torchtext script as it is",
        usage="%(prog)s [--v1] SCRIPT [ARG...]",
        description="Run a Python script unedited, with `tensorflow` and `torchtext` standing for "
        "tensorlab's modules. The exit status is the script's.",
    )
    running.add_argument(
        "--v1", action="store_true", help="start in graph mode, with TensorFlow 1's names"
    )
    running.add_argument(
        "script",
        nargs=argparse.REMAINDER,
        metavar="SCRIPT [ARG...]",
        help="the script; all that follows is its own",
    )

    commands.add_parser(
        "doctor",
        help="check the installation, and say how to fix it",
        description="Show versions, threads, the kernel cache and the GPU, and the remedy for "
        "anything that is wrong. The exit status is 1 if something is.",
    )

    grading = commands.add_parser(
        "grade",
        help="run notebooks and count the exercises that pass",
        description="Run each notebook afresh in its own kernel, and count the exercises that "
        "pass. This runs the notebooks' code with your permissions. It does not change them.",
    )
    grading.add_argument(
        "notebooks",
        nargs="+",
        type=Path,
        metavar="NOTEBOOK",
        help="a notebook, or a folder of them",
    )
    grading.add_argument(
        "--csv", type=Path, metavar="FILE", help="also write a row for each notebook"
    )
    grading.add_argument(
        "--timeout",
        type=_seconds,
        default=120.0,
        metavar="S",
        help="the seconds that one cell may take (default: 120)",
    )
    return parser


def main(arguments: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected output on Windows is in a code page, which cannot spell every file's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = _parser()
    options, others = parser.parse_known_args(arguments)
    if others and options.command != "lab":
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    try:
        if options.command == "lab":
            return lab.run(
                others, compile_ahead=not options.no_compile, open_lab=not options.prepare
            )
        if options.command == "run":
            argv = options.script[1:] if options.script[:1] == ["--"] else options.script
            if not argv:
                parser.error("run needs a SCRIPT, as in: tensorlab run --v1 linear_regression.py")
            return script.run(argv, options.v1)
        if options.command == "doctor":
            return doctor.run()
        if options.command == "grade":
            return grade.run(options.notebooks, options.csv, options.timeout)
    except (CommandError, OSError) as error:
        print(f"tensorlab {options.command}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    parser.print_help()
    return 0
