"""The one error that users are meant to see, and help with wording it."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches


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
