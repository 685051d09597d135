"""The command line. Each module here is one command, which imports the mathematics only when it runs.

Exit status: 0 success, 1 refuted, 2 bad input, 3 undecided. Results go to standard output, and everything
else to standard error.
"""

import atexit
import gc
import pkgutil
import sys
from importlib import import_module
from typing import Annotated, Any

import typer

from spiketheory import __version__
from spiketheory.errors import SpikeTheoryError

BAD_INPUT = 2

_UsageError: Any = typer.BadParameter.__base__  # Typer does not export it

app = typer.Typer(
    help="Derive, evaluate and verify the theory of spiked random matrices.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for module in pkgutil.iter_modules(__path__):
    if not module.name.startswith("_"):
        found = import_module(f"{__name__}.{module.name}")
        app.command(module.name, context_settings=getattr(found, "CONTEXT", None))(found.command)


def _print_version(asked: bool) -> None:
    if asked:
        print("spiketheory", __version__)
        raise typer.Exit


@app.callback()
def _options_of_all(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    """Run one command, and exit with its status."""
    if arguments is None:  # the process is ours, and would spend a quarter of a short command on collecting
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    try:
        sys.exit(app(arguments, prog_name="spiketheory", standalone_mode=False))
    except _UsageError as error:
        message = error.format_message()
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except SpikeTheoryError as error:
        message = str(error)
    print(message if message.startswith("Usage:") else f"error: {message}", file=sys.stderr)
    sys.exit(BAD_INPUT)
