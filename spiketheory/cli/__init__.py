"""The command line. Each module here is one command, which imports the mathematics only when it runs.

Exit status: 0 success, 1 refuted, 2 bad input or output that fails, 3 undecided. Results go to standard
output, and everything else to standard error.
"""

import atexit
import gc
import io
import os
import pkgutil
import signal
import sys
import traceback
from importlib import import_module
from typing import Annotated, Any, NoReturn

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
    """Run one command, and exit with its status. Without `arguments`, it is the process's own command."""
    if arguments is not None:
        sys.exit(_status(arguments))
    gc.set_threshold(50_000)  # a short command would spend a quarter of its time on collecting
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, _terminate)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # its encoding may lack λ
    status = _status(sys.argv[1:])
    try:
        sys.stdout.flush()
    except OSError:  # Python would try again on its way out, and replace the status
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)


def _status(arguments: list[str]) -> int:
    """Runs a command. No failure may end in status 1, which means that a claim is refuted."""
    try:
        status: int = app(arguments, prog_name="spiketheory", standalone_mode=False) or 0
        sys.stdout.flush()
        return status
    except _Terminated:
        return 128 + signal.SIGTERM
    except (BrokenPipeError, SystemExit):  # the reader has gone: Typer and Rich then exit with status 1
        return BAD_INPUT
    except _UsageError as error:
        message = error.format_message()
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except MemoryError:
        message = "the memory ran out"
    except SpikeTheoryError as error:
        message = str(error)
    except Exception:
        message = f"this is a fault of spiketheory itself\n{traceback.format_exc()}"
    print(message if message.startswith("Usage:") else f"error: {message}", file=sys.stderr)
    return BAD_INPUT


class _Terminated(BaseException):
    """Unwinds the command as Ctrl-C does, so that its workers are ended and its drafts removed."""


def _terminate(*_: object) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    raise _Terminated
