"""Settings from Python. Those from the command line are tested with the commands that take them."""

import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

from stylescope import InputError
from stylescope.generation.settings import GENERATE_SETTINGS
from stylescope.runtime.compose import Composer
from stylescope.runtime.options import setting


@dataclass
class Section:
    on: bool = setting(False, "a switch")
    rate: float = setting(0.5, "a number", gt=0)


@dataclass
class Keys:
    count: int = setting(1, "a count", ge=1)
    seeds: Any = setting(3, "a count or a list")
    names: Any = setting(None, "a name or a list", names=True)
    folder: str | None = setting(None, "a path")
    section: Section = field(default_factory=Section)


@pytest.fixture
def compose(tmp_path):
    (tmp_path / "toy.yaml").write_text("count: 2")
    composer = Composer(Keys, primary="toy")
    return lambda **values: composer.from_python(values, tmp_path)


@pytest.mark.parametrize(
    ("given", "plain"),
    [
        ({"count": np.int32(4)}, {"count": 4}),
        ({"seeds": range(2)}, {"seeds": [0, 1]}),
        ({"seeds": (np.int64(5), 1)}, {"seeds": [5, 1]}),
        ({"seeds": {10, 2}}, {"seeds": [2, 10]}),
        ({"seeds": np.arange(2)}, {"seeds": [0, 1]}),
        ({"names": pd.Series(["b", "a", "b"])}, {"names": ["b", "a"]}),
        ({"names": {"b": 1, "a": 2}.keys()}, {"names": ["b", "a"]}),
        ({"names": Path("a")}, {"names": ["a"]}),
        ({"names": ["a, [b] ${c}"]}, {"names": ["a, [b] ${c}"]}),
        ({"folder": Path("${x}, [y]")}, {"folder": "${x}, [y]"}),
        ({"section": {"on": np.True_, "rate": 2}}, {"section": Section(True, 2.0)}),
        ({"section.rate": np.float32(0.25)}, {"section": Section(rate=0.25)}),
    ],
)
def test_values_become_plain_and_go_on_top_of_the_config_file(compose, given, plain):
    assert repr(compose(**given)) == repr(Keys(**{"count": 2} | plain))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"seeds": pd.DataFrame({"a": [1]})}, r"^seeds=.*\(DataFrame\)"),
        ({"seeds": {1, "a"}}, "^seeds="),
        ({"section": "on"}, "^section='on'.* It takes a dict"),
        ({"section": None}, "^section=None"),
        ({"section": {"rat": 1}}, "Did you mean 'section.rate'"),
        ({"section": {"on": "no"}}, "^section.on="),
        ({"section": {"rate": float("nan")}}, "section.rate=nan"),
        ({"typo": {}}, "no key 'typo'"),
        *[({"count": value}, "^count=") for value in (2.0, True, None, "1,2", "${x}", "[1]", {})],
        ({"count": 0}, "count=0"),
        ({"folder": False}, r"^folder=False.* It takes str \| None"),
        *[({"names": value}, "names=") for value in ("a,b", "[a]", "${x}", [], [1], 1, {"a": 1})],
    ],
)
def test_a_wrong_value_is_named(compose, given, message):
    with pytest.raises(InputError, match=message):
        compose(**given)


def test_a_preset_is_named_by_a_string_and_its_section_by_a_dict():
    from_python = GENERATE_SETTINGS.from_python
    assert from_python({"generator": "mistral"}) == GENERATE_SETTINGS.load(["generator=mistral"])
    assert from_python({"generator": {"extra": {"top_k": 3}}}).generator.extra == {"top_k": 3}
    for preset in ("mistrel", "openai,mistral", "${x}", 3):
        with pytest.raises(InputError, match=r"^generator"):
            from_python({"generator": preset})


def test_a_composer_is_made_without_hydra_or_the_defaults():
    code = """
import sys
sys.modules.update(hydra=None, omegaconf=None, pydantic=None)
from stylescope.runtime.compose import Composer
Composer(sys.exit, primary="toy")
print("made")
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "made\n"
