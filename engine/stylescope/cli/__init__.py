"""The `stylescope` command: gathers the subcommands, and turns bad input into a message."""

import gc
import io
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from stylescope.cli import cache, detect, doctor, generate, inspect, run, themes
from stylescope.runtime.direction import isolate_names
from stylescope.runtime.errors import InputError, system_errors

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
app.command()(run.run)
app.command()(inspect.inspect)
app.command()(themes.themes)
app.command()(generate.generate)
app.command()(detect.detect)
app.command()(cache.cache)
app.command()(doctor.doctor)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"stylescope {version('stylescope')}")
        raise typer.Exit


@app.callback()
def _stylescope(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Measure how text embeddings respond to authorial style, and how closely LLMs imitate an author."""


def _allow_any_letter(stream: object) -> None:
    """Write UTF-8 to a file or a pipe, whatever the locale. A terminal gets escapes for what it lacks."""
    if not isinstance(stream, io.TextIOWrapper):
        return
    if stream.isatty():
        stream.reconfigure(errors="backslashreplace")
    else:
        # Under the C locale, a path's letters arrive as escaped bytes, and must leave as those bytes.
        stream.reconfigure(encoding="utf-8", errors="surrogateescape")


def main() -> None:
    """Run the command. Bad input ends with its message and status 2."""
    _allow_any_letter(sys.stdout)
    _allow_any_letter(sys.stderr)
    # torch's idle threads spin for so long that any other work on the machine slows a model severalfold.
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    try:
        with system_errors():
            app(prog_name="stylescope")
    except InputError as error:
        print(isolate_names(f"Error: {error}"), file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # Otherwise Python spends seconds on freeing what torch and Matplotlib have made.
