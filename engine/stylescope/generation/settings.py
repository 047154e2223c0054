"""The settings of `themes` and `generate`. docs/generation.md describes the keys."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from stylescope.corpus import CorpusOptions
from stylescope.runtime.compose import Composer
from stylescope.runtime.errors import InputError
from stylescope.runtime.options import MOST_SEED, setting
from stylescope.runtime.paths import default_cache
from stylescope.text.language import check_language

CHAT_VENDORS = ("openai", "mistral", "google")
KEEPABLE = ("refusal", "cut_off", "language", "copied")


@dataclass
class _CommonSettings:
    language: str | None = setting(None, "the corpus's ISO 639 code; null detects it")
    seed: int = setting(0, "the seed of the topic model, or of the calls", ge=0, le=MOST_SEED)
    cache: str | None = setting(lambda: str(default_cache()), "the folder for lemmas; null keeps none")
    corpus: CorpusOptions = field(default_factory=CorpusOptions)

    def check(self) -> None:
        check_language(self.language)


@dataclass
class ThemeConfig(_CommonSettings):
    authors: Any = setting(None, "whose themes must be shared; null for all authors", names=True)
    topics: int = setting(20, "topics for each author", ge=1, le=200)
    words: int = setting(20, "keywords for each topic", ge=1, le=200)
    themes: int = setting(9, "how many of the best matches to keep", ge=1, le=200)
    chunk_words: int | None = setting(200, "words in a passage; null keeps texts whole", ge=10, le=5000)


@dataclass
class GeneratorOptions:
    """The `generator.*` keys. With neither `vendor` nor `base_url`, the model runs on this machine."""

    model: str = setting("", "the server's name for the model, or a Hugging Face id or folder")
    name: str | None = setting(None, "the generator's name in the corpus")
    vendor: str | None = setting(None, "whose API to call", choices=CHAT_VENDORS)
    base_url: str | None = setting(None, "the address of an OpenAI-compatible server")
    api_key_env: str | None = setting(None, "the environment variable that holds the key")
    temperature: float | None = setting(None, "the temperature of sampling", ge=0, le=10)
    top_p: float | None = setting(None, "the share of probability to sample from", ge=0.001, le=1)
    max_tokens: int | None = setting(None, "the limit of a reply", ge=1, le=10**9)
    context_tokens: int | None = setting(None, "the limit of prompt and reply", ge=1, le=10**9)
    extra: Any = setting(None, "further fields of a request, or arguments of transformers' generate")
    concurrency: int = setting(8, "calls at a time, or the local batch size", ge=1, le=256)
    requests_per_minute: int | None = setting(None, "a rate limit to stay within", ge=1, le=10**9)
    tokens_per_minute: int | None = setting(None, "a rate limit to stay within", ge=1, le=10**9)
    retries: int = setting(5, "further tries of a call", ge=0, le=100)
    timeout: float = setting(600.0, "seconds to wait for a reply", ge=0.001, le=86_400)
    device: str = setting("auto", "where a local model runs", choices=("auto", "cpu", "cuda", "mps"))

    @property
    def label(self) -> str:
        """The corpus's `generator`: by default the model without its publisher."""
        return (self.name or Path(self.model).name or Path(self.model).resolve().name).strip()

    def check(self) -> None:
        if not self.model.strip():
            raise InputError("generator.model is empty. Name a model, or a preset, as in generator=local.")
        if self.label in ("", "all"):
            raise InputError(f"The generator cannot be called '{self.label}'. Set another generator.name.")
        # The address and the variable's name are never quoted, since a key may have been pasted there.
        if self.base_url and not _is_plain_address(self.base_url):
            raise InputError(
                "generator.base_url must be an address such as http://localhost:8000/v1, with no password or "
                "query. Put a key in an environment variable, and name that with generator.api_key_env."
            )
        if self.api_key_env and not (self.api_key_env.isidentifier() and self.api_key_env.isupper()):
            raise InputError(
                "generator.api_key_env must name an environment variable in capitals, not hold the key."
            )
        if self.extra is not None and not _is_request_fields(self.extra):
            raise InputError(
                "generator.extra must hold further fields of a request, as in "
                "generator.extra={reasoning_effort:low}, and none of model, messages, stream and n."
            )


@dataclass
class GenerateConfig(_CommonSettings):
    prompt: Any = setting(None, "the names or paths of prompt templates", names=True)
    themes: str | None = setting(None, "a file of themes to write on")
    authors: Any = setting(None, "whom to imitate; null for all but the reference", names=True)
    reference: str | None = setting(None, "the group to rewrite")
    words: int | None = setting(None, "the length to ask for", ge=10, le=1_000_000)
    excerpt_words: int | None = setting(None, "the most words in an excerpt", ge=10, le=1_000_000)
    repeats: int = setting(1, "texts for each prompt", ge=1, le=10_000)
    attempts: int = setting(1, "how often to ask for a text whose replies are set aside", ge=1, le=100)
    keep: Any = setting(None, "the faults to accept in a reply", choices=KEEPABLE, names=True)
    copy_words: int = setting(30, "how many words in a row make a copy", ge=4, le=1_000_000)
    chunk_words: Any = setting("auto", "the length to cut human texts to: a number, auto, or null")
    generator: GeneratorOptions = field(default_factory=GeneratorOptions)


def _is_request_fields(extra: Any) -> bool:
    try:
        plain = json.loads(json.dumps(extra, allow_nan=False)) == extra
    except (TypeError, ValueError):
        return False
    return plain and isinstance(extra, dict) and not extra.keys() & {"model", "messages", "stream", "n"}


def _is_plain_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        reachable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return reachable and "@" not in parts.netloc and not parts.query and len(url.split()) == 1


THEME_SETTINGS = Composer(ThemeConfig, primary="themes")
GENERATE_SETTINGS = Composer(GenerateConfig, primary="generate", preset=("generator", "local"))
