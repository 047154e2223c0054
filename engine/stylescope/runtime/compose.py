"""From presets, a user's config files and KEY=VALUE overrides to one checked config, through Hydra.

Hydra's grammar rejects accents and brackets, reads `007` as a number and expands `${x}`. Overrides that
hold names or paths therefore go around it, as do all values from Python: they are set once the rest is
composed.
"""

import os
import re
import reprlib
from collections.abc import Iterator, KeysView, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass
from functools import cached_property, reduce
from itertools import product
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

import yaml

from stylescope.runtime.errors import InputError, check_choice, suggestion
from stylescope.runtime.options import check_settings, each_setting
from stylescope.runtime.paths import packaged_conf

Settings = TypeVar("Settings")

# What lies between commas that are outside quotes and brackets.
_ITEM = re.compile(r"""(?:"[^"]*"|'[^']*'|\[[^]]*]|[^,])+""")
# Hydra's own settings take a third of its time to load, and serve only programs that it launches.
_LAUNCHING = ("output", "launcher", "sweeper", "help", "hydra_help", "hydra_logging", "job_logging", "env")


class Composer(Generic[Settings]):
    """Makes a command's settings, a dataclass of type `keys`.

    `primary` names its file in conf/, whose defaults list starts with `<primary>_keys`, the dataclass.
    `preset` is its Hydra group, if any, with the default.
    """

    def __init__(self, keys: type[Settings], *, primary: str, preset: tuple[str, str] = ("", "")) -> None:
        self._keys, self._primary = keys, primary
        self._group, self._default = preset

    @cached_property
    def _lists(self) -> list[str]:
        return [key for key, declared, _ in each_setting(self._keys()) if declared.metadata.get("names")]

    @cached_property
    def _types(self) -> dict[str, Any]:
        return {key: declared.type for key, declared, _ in each_setting(self._keys())}

    def _is_text(self, key: str) -> bool:
        return key != self._group and (key in self._lists or self._types.get(key) in (str, str | None))

    def load(
        self, overrides: Sequence[str] = (), config_dir: Path | None = None, config_name: str | None = None
    ) -> Settings:
        """Return the settings that a command line asks for."""
        typed, for_hydra = {}, []
        for override in overrides:
            key, _, value = override.partition("=")
            key = key.lstrip("+")
            if self._is_text(key):
                typed[key] = self._as_typed(key, value)
            else:
                for_hydra.append(override)
        return self._build(for_hydra, typed, config_dir, config_name)

    def from_python(self, settings: Mapping[str, Any], config_dir: Path | None = None) -> Settings:
        """Return the settings that Python asks for: the same keys, with a dict for each section."""
        values, overrides = dict(settings), []
        if isinstance(values.get(self._group), str):
            overrides.append(f"{self._group}={values.pop(self._group)}")
        return self._build(overrides, dict(self._flattened(values)), config_dir, None)

    def sweep(self, overrides: Sequence[str]) -> list[tuple[str, ...]]:
        """Return every combination of the values in overrides such as `design=joint,triplets`."""
        from hydra.core.override_parser.overrides_parser import OverridesParser

        choices = []
        for override in overrides:
            key, _, value = override.partition("=")
            if self._is_text(key.lstrip("+")):
                values = _ITEM.findall(value)
            else:
                with self._explained():
                    parsed = OverridesParser.create().parse_override(override)
                    values = list(parsed.sweep_string_iterator()) if parsed.is_sweep_override() else []
            choices.append([f"{key}={value}" for value in values] or [override])
        return list(product(*choices))

    def _flattened(self, values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
        """Yield the dotted key and plain value of each setting from Python. Refuse one of the wrong type."""
        from pydantic import JsonValue, TypeAdapter, ValidationError

        for name, given in values.items():
            key = f"{prefix}{name}"
            if key not in self._types:
                raise self._unknown(key)
            kind = self._types[key]
            if is_dataclass(kind) and isinstance(given, Mapping):
                yield from self._flattened(given, f"{key}.")
                continue
            try:
                adapter: TypeAdapter[Any] = TypeAdapter(JsonValue if kind is Any else kind)
                value = adapter.validate_python(_plain(given), strict=True)
            except (ValidationError, TypeError):
                wanted = "a dict" if is_dataclass(kind) else getattr(kind, "__name__", kind)
                remedy = "Give a number, a name or a list" if kind is Any else f"It takes {wanted}"
                shown = " ".join(reprlib.repr(given).split())
                raise InputError(f"{key}={shown} ({type(given).__name__}) is not usable. {remedy}.") from None
            looks_like_list = key in self._lists and isinstance(value, str) and re.search(r"[,[{]", value)
            if looks_like_list and not os.path.lexists(value):
                raise InputError(
                    f"{key}={value} is ambiguous. Give a list, as in {key}=['first', 'second'] or ['a, b']."
                )
            yield key, value

    def _as_typed(self, key: str, value: str) -> str | list[str] | None:
        if value == "null" and self._types[key] is not str:
            return None
        if key in self._lists and value.startswith("[") and value.endswith("]"):
            return [_unquoted(item.strip()) for item in _ITEM.findall(value[1:-1])]
        if key in self._lists and "," in value and value == _unquoted(value) and not os.path.lexists(value):
            raise InputError(
                f"{key}={value} is ambiguous. For a list write {key}=[{value}]; for a sweep add --multirun; "
                f"for one name with a comma, '{key}=\"{value}\"'."
            )
        return _unquoted(value)

    def _build(
        self, overrides: list[str], typed: dict[str, Any], config_dir: Path | None, config_name: str | None
    ) -> Settings:
        from omegaconf import OmegaConf

        if config_dir and not config_dir.is_dir():
            raise InputError(f"--config-dir '{config_dir}' is not a folder. Check the path.")
        folders = [*([config_dir.resolve()] if config_dir else []), packaged_conf()]
        for override in overrides:
            key, _, value = override.partition("=")
            self._check_key(key.lstrip("+~"), value, folders)
        with self._explained():
            composed = self._compose(overrides, folders, (config_name or self._primary).removesuffix(".yaml"))
            settings = cast(Settings, OmegaConf.to_object(OmegaConf.merge(self._keys, composed)))
        for key in {*typed, *self._lists}:
            *sections, name = key.split(".")
            section = reduce(getattr, sections, settings)
            value = typed.get(key, getattr(section, name))
            setattr(section, name, _names(key, value) if key in self._lists else value)
        check_settings(settings)
        return settings

    def _check_key(self, key: str, value: str, folders: list[Path]) -> None:
        if key == self._group:
            if "," in value:
                raise InputError(
                    f"{key}={value} is ambiguous. Name one preset; for a sweep add --multirun; "
                    f"for one name with a comma, '{key}=\"{value}\"'."
                )
            presets = [file.stem for folder in folders for file in sorted(folder.glob(f"{key}/*.yaml"))]
            check_choice(key, value, presets)
        is_own_group = any(os.path.lexists(own / key / f"{value}.yaml") for own in folders[:-1])
        if key not in self._types and not is_own_group:
            raise self._unknown(key)

    def _unknown(self, key: str) -> InputError:
        return InputError(f"There is no key '{key}'. {suggestion(key, self._types)}")

    def _compose(self, overrides: list[str], folders: list[Path], name: str) -> Any:
        from hydra import compose, initialize_config_dir
        from hydra.core.config_store import ConfigStore
        from hydra.core.override_parser.types import Quote, QuotedString
        from omegaconf import DictConfig, OmegaConf

        files = list(filter(Path.is_file, (folder / f"{name}.yaml" for folder in folders)))
        if not files:
            raise InputError(f"There is no config '{name}.yaml'. Name its folder with --config-dir.")
        store, keys = ConfigStore.instance(), f"{self._primary}_keys"
        store.store(keys, self._keys)
        own = OmegaConf.load(files[0])
        if not isinstance(own, DictConfig):
            raise InputError(f"'{files[0]}' must hold lines such as 'seeds: 10', not a list.")
        defaults: list[Any] = [name]
        if "defaults" not in own:
            # A plain file of settings goes on top of the preset that it names.
            defaults = [keys, "own_settings"]
            if self._group:
                preset = own.pop(self._group) if isinstance(own.get(self._group), str) else self._default
                self._check_key(self._group, preset, folders)
                defaults.insert(1, {self._group: preset})
            store.store("own_settings", own)
        defaults += [{f"override hydra/{part}": None} for part in _LAUNCHING]
        store.store("composer_root", {"defaults": defaults})
        # The user's folder comes first, or a file named like a packaged one would be ignored in silence.
        packaged = QuotedString(f"file://{packaged_conf()}", Quote.single).with_quotes()
        with initialize_config_dir(str(folders[0]), version_base="1.3"):
            return compose("composer_root", [f"hydra.searchpath=[{packaged}]", *overrides])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from hydra.errors import HydraException
        from omegaconf.errors import ConfigKeyError, OmegaConfBaseException

        try:
            yield
        except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeError, OSError) as error:
            inner = error.__cause__ or error.__context__
            cause = inner if isinstance(inner, OmegaConfBaseException) else error
            key = getattr(cause, "full_key", None) or getattr(cause, "override", None)
            if key and isinstance(cause, ConfigKeyError):
                raise self._unknown(key) from None
            # Below the reason, Hydra lists its own state.
            reason = re.split(r"\n\s*(?:full_key|Config search path|See https)", str(cause))[0]
            reason = " ".join(reason.split()).rstrip(".")
            subject = f"The setting '{key}'" if key else "The settings"
            raise InputError(f"{subject} cannot be used: {reason}. Correct the value.") from None


def as_yaml(settings: Any) -> str:
    """Return a config file that gives these settings back."""
    from omegaconf import OmegaConf

    return OmegaConf.to_yaml(_escaped(asdict(settings)))


def _escaped(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _escaped(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_escaped(item) for item in value]
    return value.replace("${", r"\${") if isinstance(value, str) else value


def _plain(value: Any) -> Any:
    """Return a value with Python's own numbers, strings and lists in place of NumPy's, paths and the like."""
    if isinstance(value, set | frozenset):
        value = sorted(value)
    if isinstance(value, list | tuple | range | KeysView):
        return [_plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return _plain(value.tolist()) if hasattr(value, "tolist") else value


def _unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] in "'\"" else value


def _names(key: str, given: Any) -> list[str] | None:
    if given is None:
        return None
    names = given if isinstance(given, list) else [given]
    if not names or not all(isinstance(name, str) and name for name in names):
        raise InputError(f"{key}={given} must be a name or a list of names, as in {key}=[first,second].")
    return list(dict.fromkeys(names))
