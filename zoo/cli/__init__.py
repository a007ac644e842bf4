"""The `topozoo` command. Verbs import what they need only when they run, so help is instant."""

import atexit
import gc
import sys

import cyclopts

from topozoo.errors import TopozooError

VERBS = [
    "list",
    "sample",
    "evaluate",
    "steer",
    "invert",
    "optimize",
    "export",
    "sweep",
    "train",
    "publish",
    "dashboard",
]


def main(args: list[str] | None = None) -> None:
    if args is None:  # the process is ours
        _collect_less()
    app = cyclopts.App(
        name="topozoo",
        help="A model zoo for designing architected materials.",
        help_format="markdown",
        default_parameter=cyclopts.Parameter(negative=()),
        result_action="return_none",
        suppress_keyboard_interrupt=False,
    )
    for verb in VERBS:
        app.command(f"topozoo.cli.{verb}:{verb}", name=verb)
    try:
        app(args)
    except TopozooError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except KeyboardInterrupt:
        print("Interrupted. The same command resumes an unfinished run.", file=sys.stderr)
        sys.exit(130)


def _collect_less() -> None:
    """Imports make many objects that live to the end, so full collections mostly waste time."""
    gc.set_threshold(*gc.get_threshold()[:2], 200)
    atexit.register(gc.freeze)  # every file has been closed by then, and the system takes the memory back
