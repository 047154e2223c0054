"""The one error that users are meant to see, and help with wording it."""

import errno
import os
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from difflib import get_close_matches
from pathlib import Path

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FORBIDDEN = (errno.EACCES, errno.EPERM, errno.EROFS)
_OWN_FILES = ".stylescope-"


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
    writing = verb == "write to"
    try:
        # What only reads can lack room only for temporary files.
        with nullcontext() if writing else room_errors():
            yield
    except OSError as error:
        remedy = "Free some space" if error.errno in _NO_ROOM else "Check its permissions"
        remedy += ", or choose another --out" if writing else ""
        named = error.filename2 or error.filename
        # A file of our own making, such as a draft, means nothing to the user.
        named = subject if not named or _OWN_FILES in str(named) else named
        raise InputError(f"Cannot {verb} '{named}': {error.strerror or error}. {remedy}.") from None


def check_writable(folder: Path) -> None:
    """Make the folder, and find out now rather than after the work whether files can go there."""
    with file_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(prefix=_OWN_FILES, dir=folder).close()


@contextmanager
def room_errors() -> Iterator[None]:
    """Explain any error that comes of a full disk, such as a library's over its temporary files."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        chain: list[BaseException] = [error]
        while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
            chain.append(cause)
        for cause in chain:
            if isinstance(cause, OSError) and (fault := _lack_of_room(cause)):
                raise InputError(fault) from error
        raise


@contextmanager
def system_errors() -> Iterator[None]:
    """Around a whole command or call: explain a full disk or a forbidden file that nothing else has."""
    try:
        with room_errors():
            yield
    except OSError as error:
        if error.errno not in _FORBIDDEN or not error.filename:
            raise
        raise InputError(
            f"Cannot use '{error.filename}': {error.strerror}. Check its permissions."
        ) from error


def _lack_of_room(error: OSError) -> str | None:
    """Return the message for an error, if it comes of a lack of room."""
    remedy = "Free some disk space, or name another folder in the environment variable TMPDIR."
    try:
        temporary = tempfile.gettempdir()
    except FileNotFoundError:
        folder = os.environ.get("TMPDIR", "/tmp")
        return f"No temporary file can be written in '{folder}', or in any usual folder. {remedy}"
    if error.errno not in _NO_ROOM:
        return None
    if not error.filename:
        return f"A file cannot be written: {error.strerror}. Temporary files go in '{temporary}'. {remedy}"
    if Path(str(error.filename)).is_relative_to(temporary):
        return f"A temporary file cannot be written in '{temporary}': {error.strerror}. {remedy}"
    return f"Cannot write to '{error.filename}': {error.strerror}. Free some disk space there."
