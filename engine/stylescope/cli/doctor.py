"""`stylescope doctor`."""

from typing import Annotated

import typer

from stylescope.runtime.errors import check_choice


def doctor(
    backends: Annotated[
        list[str] | None,
        typer.Argument(metavar="[BACKEND]...", help="Test only these, and fail if one of them cannot run."),
    ] = None,
) -> None:
    """Show what is installed, and test each back end that can run here. Status 1 means that one failed."""
    from stylescope.cli.self_test import TESTED, describe_machine, examine

    asked = [name.removeprefix("backend=") for name in backends or []]
    for name in asked:
        check_choice("backend", name, TESTED)
    describe_machine()
    if not examine(list(dict.fromkeys(asked)) or TESTED, required=bool(asked)):
        raise typer.Exit(1)
