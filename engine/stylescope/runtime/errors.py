"""The one error that users are meant to see, and help with wording it."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from tempfile import TemporaryFile


class InputError(ValueError):
    """A fault in what the user gave. The message names the file, id or key, and the remedy."""


def listing(names: Iterable[object], most: int = 5) -> str:
    """Quote the first few names and count the rest."""
    quoted = [f"'{name}'" for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def suggestion(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the valid names nearest to a mistyped one."""
    folded = {choice.casefold(): choice for choice in valid}
    near = [folded[match] for match in get_close_matches(name.casefold(), folded)]
    return f"Did you mean {listing(near)}?" if near else f"Choose from {listing(folded.values(), 15)}."


def check_choice(key: str, value: object, valid: Collection[str]) -> None:
    """Refuse a setting that is not one of the valid names."""
    if value not in valid:
        raise InputError(f"{key}={value} is not known. {suggestion(str(value), valid)}")


def check_range(key: str, value: object, least: int, most: int) -> None:
    """Refuse a setting that is not a whole number between two bounds."""
    if type(value) is not int or not least <= value <= most:
        raise InputError(f"{key}={value} must be a whole number from {least:,} to {most:,}.")


@contextmanager
def file_errors(subject: object, verb: str = "write to") -> Iterator[None]:
    """Turn the system's errors into an InputError that names the file, or else the `subject`."""
    try:
        yield
    except OSError as error:
        remedy = "Free some space, or choose another --out" if verb == "write to" else "Check its permissions"
        fault = f"Cannot {verb} '{error.filename or subject}': {error.strerror or error}"
        raise InputError(f"{fault}. {remedy}.") from None


def check_writable(folder: Path) -> None:
    """Make the folder, and find out now rather than after the work whether files can go there."""
    with file_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
