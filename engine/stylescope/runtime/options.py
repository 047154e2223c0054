"""Settings are the fields of dataclasses. Each is declared once, with its default, meaning and limits."""

from collections.abc import Collection, Iterator
from dataclasses import Field, field, fields, is_dataclass
from typing import Any

from stylescope.runtime.errors import InputError, check_choice

MOST_SEED = 2**32 - 1


class InMemory(str):
    """Data from Python in a setting that names a file. As a string, it is a name for messages to use.

    `content` is what reading the file would give.
    """

    content: Any

    @classmethod
    def of(cls, name: str, content: Any) -> "InMemory":
        given = cls(name)
        given.content = content
        return given

    def __deepcopy__(self, memo: Any) -> str:
        """Return the name alone, which is what `asdict` then records of the setting."""
        return str(self)


def setting(
    default: Any, meaning: str, *, choices: Collection[str] = (), names: bool = False, **limits: float
) -> Any:
    """Return a dataclass field. `meaning` shows in `help()`; `limits` are pydantic's, such as ge and le.

    `default` may be a function, which is called for the value each time that settings are made. A setting
    of `names` takes one name or a list, and comes out as a list or None.
    """
    metadata = {"description": meaning, "choices": choices, "names": names, "limits": limits}
    if isinstance(default, list):
        default = default.copy
    if callable(default):
        return field(default_factory=default, metadata=metadata)
    return field(default=default, metadata=metadata)


def each_setting(options: Any, prefix: str = "") -> Iterator[tuple[str, Field[Any], Any]]:
    """Yield the dotted key, field and value of every setting, and of every section before its own."""
    for declared in fields(options):
        key, value = prefix + declared.name, getattr(options, declared.name)
        yield key, declared, value
        if is_dataclass(value):
            yield from each_setting(value, f"{key}.")


def check_settings(settings: Any) -> None:
    """Refuse a value outside its limits or choices. Then call `check()` on each section that has one."""
    # pydantic itself would add a fifth of a second to every command.
    from pydantic_core import SchemaValidator, ValidationError

    sections = [settings]
    for key, declared, value in each_setting(settings):
        choices, limits = declared.metadata.get("choices"), declared.metadata.get("limits")
        if is_dataclass(value):
            sections.append(value)
        elif choices and value is not None:
            for name in value if isinstance(value, list) else [value]:
                check_choice(key, name, choices)
        elif limits and value is not None:
            try:
                SchemaValidator({"type": type(value).__name__, **limits}).validate_python(value)
            except ValidationError as error:
                raise InputError(f"{key}={value} cannot be used. {error.errors()[0]['msg']}.") from None
    for section in sections:
        if hasattr(section, "check"):
            section.check()
