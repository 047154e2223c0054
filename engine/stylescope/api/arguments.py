"""What the public functions share: an InputError for a wrong call, and their settings in `help()`."""

import textwrap
from collections.abc import Callable, Collection, Mapping
from dataclasses import Field, is_dataclass
from functools import wraps
from inspect import cleandoc, signature
from typing import Any, ParamSpec, TypeVar

from stylescope.runtime.errors import InputError, suggestion, system_errors
from stylescope.runtime.options import each_setting

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

_LIMITS = {"ge": "at least", "gt": "over", "le": "at most", "lt": "under"}
_HELP_WIDTH = 100


def public(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Return the function as `stylescope` offers it: a call that does not fit raises InputError."""
    name, declared = function.__name__, signature(function)
    takes_settings = "settings" in declared.parameters

    @wraps(function)
    def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        if not takes_settings:
            check_keys(name, keywords, declared.parameters)
        try:
            declared.bind(*arguments, **keywords)
        except TypeError as error:
            raise InputError(f"Cannot call {name}: {error}. See help(stylescope.{name}).") from None
        with system_errors():
            return function(*arguments, **keywords)

    checked.__module__ = "stylescope"  # where pickle looks for it
    return checked


def check_keys(function: str, keywords: Mapping[str, Any], known: Collection[str]) -> None:
    """Refuse a keyword that is not known, or that is a dotted key of a section that is not."""
    for key in keywords:
        if key.partition(".")[0] not in known:
            raise InputError(f"{function} has no argument '{key}'. {suggestion(key, known)}")


def lists_settings(defaults: Any, only: Collection[str] = ()) -> Callable[[Function], Function]:
    """Return a decorator that ends a docstring with these settings, or `only` some keys and sections."""
    lines = ["Settings, with their defaults. Give a section as a dict: a.b=1 is written a={'b': 1}.", ""]
    for key, declared, value in each_setting(defaults):
        if not is_dataclass(value) and (not only or key.partition(".")[0] in only):
            lines.append(f"    {key}={value!r}")
            lines.append(textwrap.indent(textwrap.fill(_explanation(declared), _HELP_WIDTH - 8), " " * 8))

    def decorate(function: Function) -> Function:
        function.__doc__ = "\n".join([cleandoc(function.__doc__ or ""), "", *lines])
        return function

    return decorate


def _explanation(declared: Field[Any]) -> str:
    """Return a setting's meaning, choices and limits as sentences."""
    about, limits = declared.metadata, declared.metadata.get("limits", {})
    sentences = [
        about.get("description", ""),
        "choices: " + ", ".join(about["choices"]) if about.get("choices") else "",
        " and ".join(f"{words} {limits[name]:,}" for name, words in _LIMITS.items() if name in limits),
    ]
    return " ".join(f"{sentence}." for sentence in map(_capitalised, filter(None, sentences)))


def _capitalised(phrase: str) -> str:
    return phrase[0].upper() + phrase[1:]
