"""docs/api.md has every public name, with its real signature or attributes."""

import re
from dataclasses import fields
from inspect import Parameter, Signature, signature
from pathlib import Path

import pytest

import stylescope

PAGE = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")
ENTRIES = {
    name: (arguments, text)
    for name, arguments, text in re.findall(r"^### `(\w+)(.*?)`\n(.*?)(?=^#|\Z)", PAGE, re.M | re.DOTALL)
}


def test_every_public_name_has_an_entry():
    assert set(ENTRIES) == {*stylescope.__all__, "__version__"}


@pytest.mark.parametrize("name", [name for name in stylescope.__all__ if name.islower()])
def test_a_function_has_its_signature(name):
    parameters = signature(getattr(stylescope, name)).parameters.values()
    untyped = Signature([parameter.replace(annotation=Parameter.empty) for parameter in parameters])
    assert ENTRIES[name][0] == str(untyped)


@pytest.mark.parametrize("kind", [stylescope.Corpus, stylescope.Results])
def test_a_class_has_its_attributes(kind):
    first_cells = re.findall(r"^\|(.*?)\|", ENTRIES[kind.__name__][1], re.M)
    properties = {name for name, member in vars(kind).items() if isinstance(member, property)}
    real = {field.name for field in fields(kind)} | properties
    assert set(re.findall(r"`(\w+)`", "".join(first_cells))) == real
