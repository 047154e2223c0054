"""From presets, a user's config files and KEY=VALUE overrides to one checked `Config`, through Hydra.

Hydra's grammar rejects accents and brackets, reads `007` as a number and expands `${x}`. Overrides that
hold names or paths therefore go around it, and are set as typed once the rest is composed.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields, is_dataclass
from functools import reduce
from itertools import product
from pathlib import Path
from typing import Any, cast

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from stylescope.config import NAME_LISTS, Config, check
from stylescope.errors import InputError, check_choice, suggestion
from stylescope.paths import packaged_conf

_ITEM = re.compile(r"""(?:"[^"]*"|'[^']*'|\[[^]]*]|[^,])+""")


def _key_types(section: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for field in fields(section):
        yield prefix + field.name, field.type
        if is_dataclass(field.type):
            yield from _key_types(field.type, f"{prefix}{field.name}.")


_KEYS = dict(_key_types(Config))
_TEXT_KEYS = {key for key, kind in _KEYS.items() if kind in (str, str | None) and key != "study"} | {
    *NAME_LISTS
}


def load_config(
    overrides: Sequence[str] = (), config_dir: Path | None = None, config_name: str | None = None
) -> Config:
    """The settings that a command line asks for."""
    typed, for_hydra = {}, []
    for override in overrides:
        key, _, value = override.partition("=")
        if key.lstrip("+") in _TEXT_KEYS:
            typed[key.lstrip("+")] = _as_typed(key.lstrip("+"), value)
        else:
            _check_key(key.lstrip("+~"), value, config_dir)
            for_hydra.append(override)
    with _explained():
        composed = _compose(for_hydra, config_dir, config_name)
        config = cast(Config, OmegaConf.to_object(OmegaConf.merge(Config, composed)))
    return check(_assign(config, typed))


def config_from(settings: Mapping[str, Any]) -> Config:
    """The settings that Python asks for: the same keys, with a dict for each section."""
    flat = dict(_flatten(settings))
    for key in flat.keys() - _KEYS.keys():
        check_choice("The key", key, _KEYS)
    typed = {key: flat.pop(key) for key in flat.keys() & _TEXT_KEYS}
    for key in typed.keys() - NAME_LISTS:
        typed[key] = None if typed[key] is None else str(typed[key])
    config = load_config([f"{key}={_for_hydra(value)}" for key, value in flat.items()])
    return check(_assign(config, typed))


def _flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, list(value) if isinstance(value, tuple | range) else value


def _for_hydra(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_for_hydra, value))}]"
    return "null" if value is None else str(value)


def expand_sweeps(overrides: Sequence[str]) -> list[tuple[str, ...]]:
    """Every combination of the values in overrides such as `design=joint,triplets`."""
    choices = []
    for override in overrides:
        key, _, value = override.partition("=")
        if key.lstrip("+") in _TEXT_KEYS:
            values = _ITEM.findall(value) or [value]
        else:
            with _explained():
                parsed = OverridesParser.create().parse_override(override)
                values = list(parsed.sweep_string_iterator()) if parsed.is_sweep_override() else []
        choices.append([f"{key}={value}" for value in values] or [override])
    return list(product(*choices))


def as_yaml(config: Config) -> str:
    """A config file that gives these settings back."""
    return yaml.safe_dump(asdict(config), sort_keys=False, allow_unicode=True).replace("${", r"\${")


def _as_typed(key: str, value: str) -> str | list[str] | None:
    if value == "null" and _KEYS[key] is not str:
        return None
    if key in NAME_LISTS and value.startswith("[") and value.endswith("]"):
        return [_unquoted(item.strip()) for item in _ITEM.findall(value[1:-1])]
    if key in NAME_LISTS and "," in value and value == _unquoted(value) and not Path(value).exists():
        raise InputError(
            f"{key}={value} is ambiguous. For a list write {key}=[{value}]; for a sweep add --multirun."
        )
    return _unquoted(value)


def _unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] in "'\"" else value


def _assign(config: Config, values: Mapping[str, Any]) -> Config:
    for key, value in values.items():
        *sections, name = key.split(".")
        setattr(reduce(getattr, sections, config), name, value)
    return config


def _folders(config_dir: Path | None) -> list[Path]:
    return [*([config_dir] if config_dir else []), packaged_conf()]


def _check_key(key: str, value: str, config_dir: Path | None) -> None:
    if key == "study" and "," not in value:
        studies = [
            file.stem for folder in _folders(config_dir) for file in sorted(folder.glob("study/*.yaml"))
        ]
        check_choice("study", value, studies)
    elif key not in _KEYS and not (config_dir and key != "model" and (config_dir / key).is_dir()):
        raise InputError(f"There is no key '{key}'. {suggestion(key, _KEYS)}")


def _compose(overrides: list[str], config_dir: Path | None, config_name: str | None) -> DictConfig:
    if config_dir and not config_dir.is_dir():
        raise InputError(f"--config-dir '{config_dir}' is not a folder. Check the path.")
    name = (config_name or "config").removesuffix(".yaml")
    files = [file for folder in _folders(config_dir) if (file := folder / f"{name}.yaml").is_file()]
    if not files:
        raise InputError(f"There is no config '{name}.yaml'. Name its folder with --config-dir.")
    store = ConfigStore.instance()
    store.store("stylescope_keys", Config)
    own = OmegaConf.load(files[0])
    if not isinstance(own, DictConfig):
        raise InputError(f"'{files[0]}' must hold lines such as 'seeds: 10', not a list.")
    if "defaults" not in own:
        # A plain file of settings goes on top of the preset that it names.
        study = own.pop("study", "default")
        _check_key("study", str(study), config_dir)
        store.store("stylescope_own", own)
        store.store(
            name := "stylescope_root", {"defaults": ["stylescope_keys", {"study": study}, "stylescope_own"]}
        )
    # The user's folder comes first, or a file named like a packaged one would be ignored in silence.
    packaged = QuotedString(f"file://{packaged_conf()}", Quote.single).with_quotes()
    with initialize_config_dir(str(_folders(config_dir)[0].resolve()), version_base="1.3"):
        return compose(name, [f"hydra.searchpath=[{packaged}]", *overrides])


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeError) as error:
        cause = error.__cause__ if isinstance(error.__cause__, OmegaConfBaseException) else error
        key = getattr(cause, "full_key", None) or getattr(cause, "override", None)
        if key and "not in '" in str(cause):
            raise InputError(f"There is no key '{key}'. {suggestion(key, _KEYS)}") from None
        reason = " ".join(re.split(r"\n\s*(?:full_key|Config search path|See https)", str(cause))[0].split())
        raise InputError(f"The setting {f'{key!r} ' if key else ''}cannot be used: {reason}") from None
