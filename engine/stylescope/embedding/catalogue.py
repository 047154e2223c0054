"""From the names that users give to what is known of each model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from difflib import get_close_matches
from pathlib import Path

import yaml

from stylescope.runtime.errors import InputError, check_choice, listing, suggestion
from stylescope.runtime.paths import packaged_conf
from stylescope.runtime.vendors import VENDORS

_UNSTATED_LIMIT = 512
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


@dataclass(frozen=True)
class Entry:
    """One file of conf/model. See docs/models.md."""

    id: str
    prompt: str | None = None
    max_tokens: int | None = None
    # Local models
    revision: str | None = None
    layers: int | None = None
    precisions: Sequence[str] = ("float32", "bfloat16", "float16")
    # Hosted models
    vendor: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    request_texts: int = 32
    request_tokens: int = 16_384
    retired: str | None = None

    @property
    def hosted(self) -> bool:
        return bool(self.vendor or self.base_url)

    @property
    def hosted_limit(self) -> int:
        """The most tokens that a hosted model reads of one input."""
        return self.max_tokens or _UNSTATED_LIMIT


def model_name(given: str) -> str:
    """Return the name used in tables: the last part of an id or a folder, so without its publisher."""
    return Path(given).name or Path(given).resolve().name


def default_models(language: str, device: str) -> list[str]:
    """Return a study's models: a small set that suits the language and the device."""
    if device == "cpu":
        return [input_model(language).removesuffix("-input"), input_model(language)]
    if language == "en":
        small = [single_model(language), "e5-small-v2"]
        large = ["e5-base-v2", "all-roberta-large-v1", "xlm-roberta-large"]
    else:
        small = [single_model(language), "distilbert-base-multilingual-cased"]
        large = ["paraphrase-multilingual-mpnet-base-v2", "xlm-roberta-large"]
    return small + large if device == "cuda" else small


def input_model(language: str) -> str:
    """Return the default model that has no layers, and so can read any corpus on a CPU."""
    return "all-MiniLM-L6-v2-input" if language == "en" else "distilbert-base-multilingual-cased-input"


def single_model(language: str) -> str:
    """Return the smallest sentence model for a language, where just one is wanted."""
    return "all-MiniLM-L6-v2" if language == "en" else "paraphrase-multilingual-MiniLM-L12-v2"


def find_models(models: Sequence[str], config_dir: Path | None) -> dict[str, Entry]:
    """Return each model's entry, by its name in tables. A user's replaces a packaged one of that name."""
    folders = [packaged_conf(), *([Path(config_dir)] if config_dir else [])]
    files = {file.stem: file for folder in folders for file in sorted(folder.glob("model/*.yaml"))}
    found: dict[str, Entry] = {}
    for given in models:
        name, entry = model_name(given), _find(given, files)
        if found.setdefault(name, entry) != entry:
            raise InputError(
                f"The models '{found[name].id}' and '{entry.id}' would both be called '{name}'. "
                "Give one an entry under another name, in the folder model/ of --config-dir."
            )
    return found


def packaged_ids() -> list[str]:
    """Return the ids of the models that come with an entry."""
    return [_read_entry(file).id for file in packaged_conf().glob("model/*.yaml")]


def similar_ids(model_id: str) -> list[str]:
    """Return the packaged ids that an unknown one may be a slip for."""
    known = packaged_ids()
    return [] if model_id in known else get_close_matches(model_id, known, cutoff=0.85)


def _find(given: str, files: dict[str, Path]) -> Entry:
    if given in files:
        return _read_entry(files[given])
    folder = Path(given).expanduser()
    if given and folder.is_dir():
        return Entry(id=str(folder.resolve()))
    if _HUB_ID.fullmatch(given):
        entry = _read_entry(files[model_name(given)]) if model_name(given) in files else None
        return entry if entry and entry.id == given else Entry(id=given)
    raise InputError(
        f"There is no model or folder '{given}'. {suggestion(model_name(given), files)} "
        "For any other Hugging Face model, give its id with the publisher, as in 'intfloat/e5-large-v2'."
    )


def _read_entry(file: Path) -> Entry:
    # Plain YAML, without Hydra's interpolation: a prompt that holds ${x} stays text.
    try:
        values = yaml.safe_load(file.read_bytes())
    except (yaml.YAMLError, OSError) as error:
        raise InputError(f"The model entry '{file}' cannot be read: {error}") from error
    if not isinstance(values, dict) or not values.get("id"):
        raise InputError(f"The model entry '{file}' needs a line such as 'id: intfloat/e5-large-v2'.")
    types = {field.name: field.type for field in fields(Entry)}
    for key, value in values.items():
        if key not in types:
            raise InputError(f"The model entry '{file}' has no key '{key}'. {suggestion(str(key), types)}")
        if key == "precisions":
            if not isinstance(value, list) or not all(name in Entry.precisions for name in value):
                raise InputError(f"In '{file}', 'precisions' must list some of {listing(Entry.precisions)}.")
        elif key == "layers":
            if type(value) is not int or value < 0:
                raise InputError(f"In the model entry '{file}', 'layers' must be a count of 0 or more.")
        elif not isinstance(value, types[key]) or (isinstance(value, int) and value < 1):  # type: ignore[arg-type]
            wanted = "a count of 1 or more" if key.endswith(("_tokens", "_texts")) else "text in quotes"
            raise InputError(f"In the model entry '{file}', '{key}' must be {wanted}.")
    entry = Entry(**values)
    if entry.vendor:
        check_choice(f"In '{file}', vendor", entry.vendor, VENDORS)
    if entry.api_key_env and not entry.api_key_env.isidentifier():
        raise InputError(f"In '{file}', api_key_env must name an environment variable, not hold the key.")
    return entry
