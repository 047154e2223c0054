"""The settings of `themes` and `generate`, and the checks on them. docs/generation.md describes the keys."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from stylescope.corpus import CorpusOptions
from stylescope.runtime.compose import Composer
from stylescope.runtime.errors import InputError, check_choice, check_range
from stylescope.runtime.paths import default_cache
from stylescope.text.language import check_language

CHAT_VENDORS = ("openai", "mistral", "google")
KEEPABLE = ("refusal", "cut_off", "language", "copied")


@dataclass
class ThemeConfig:
    authors: Any = None
    topics: int = 20
    words: int = 20
    themes: int = 9
    seed: int = 0
    language: str | None = None
    chunk_words: int = 200
    cache: str | None = field(default_factory=lambda: str(default_cache()))
    corpus: CorpusOptions = field(default_factory=CorpusOptions)


@dataclass
class GeneratorOptions:
    """The `generator.*` keys. With neither `vendor` nor `base_url`, the model runs on this machine."""

    model: str = ""
    name: str | None = None
    vendor: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    context_tokens: int | None = None
    extra: Any = None
    concurrency: int = 8
    requests_per_minute: int | None = None
    tokens_per_minute: int | None = None
    retries: int = 5
    timeout: float = 600.0
    device: str = "auto"

    @property
    def hosted(self) -> bool:
        return bool(self.vendor or self.base_url)

    @property
    def label(self) -> str:
        """The corpus's `generator`: by default the model without its publisher."""
        return (self.name or Path(self.model).name or Path(self.model).resolve().name).strip()


@dataclass
class GenerateConfig:
    prompt: Any = None
    themes: str | None = None
    authors: Any = None
    reference: str | None = None
    words: int | None = None
    excerpt_words: int | None = None
    repeats: int = 1
    attempts: int = 1
    keep: Any = None
    copy_words: int = 30
    seed: int = 0
    language: str | None = None
    chunk_words: Any = "auto"
    cache: str | None = field(default_factory=lambda: str(default_cache()))
    generator: GeneratorOptions = field(default_factory=GeneratorOptions)
    corpus: CorpusOptions = field(default_factory=CorpusOptions)


def _check_themes(config: ThemeConfig) -> None:
    check_language(config.language)
    check_range("topics", config.topics, 1, 200)
    check_range("words", config.words, 1, 200)
    check_range("themes", config.themes, 1, 200)
    check_range("seed", config.seed, 0, 2**32 - 1)
    check_range("chunk_words", config.chunk_words, 10, 5000)


def _check_generate(config: GenerateConfig) -> None:
    for fault in config.keep or ():
        check_choice("keep", fault, KEEPABLE)
    check_language(config.language)
    check_range("repeats", config.repeats, 1, 10_000)
    check_range("attempts", config.attempts, 1, 100)
    check_range("copy_words", config.copy_words, 4, 1_000_000)
    check_range("seed", config.seed, 0, 2**32 - 1)
    for key, count in (("words", config.words), ("excerpt_words", config.excerpt_words)):
        if count is not None:
            check_range(key, count, 10, 1_000_000)
    _check_generator(config.generator)


def _check_generator(options: GeneratorOptions) -> None:
    if not options.model.strip():
        raise InputError("generator.model is empty. Name a model, or choose a preset, as in generator=local.")
    if options.label in ("", "all"):
        raise InputError(f"The generator cannot be called '{options.label}'. Set another generator.name.")
    if options.vendor:
        check_choice("generator.vendor", options.vendor, CHAT_VENDORS)
    if options.base_url:
        _check_address(options.base_url)
    # This value and the address are never quoted, since a key may have been pasted there.
    if options.api_key_env and not (options.api_key_env.isidentifier() and options.api_key_env.isupper()):
        raise InputError(
            "generator.api_key_env must name an environment variable in capitals, not hold the key."
        )
    check_choice("generator.device", options.device, ("auto", "cpu", "cuda"))
    check_range("generator.concurrency", options.concurrency, 1, 256)
    check_range("generator.retries", options.retries, 0, 100)
    for key in ("max_tokens", "context_tokens", "requests_per_minute", "tokens_per_minute"):
        if (count := getattr(options, key)) is not None:
            check_range(f"generator.{key}", count, 1, 10**9)
    for key, least, most in (("temperature", 0, 10), ("top_p", 0.001, 1), ("timeout", 0.001, 86_400)):
        if (value := getattr(options, key)) is not None and not least <= value <= most:
            raise InputError(f"generator.{key}={value} must lie between {least} and {most:,}.")
    if options.extra is not None and not _is_request_fields(options.extra):
        raise InputError(
            "generator.extra must hold further fields of a request, as in "
            "generator.extra={reasoning_effort:low}, and none of model, messages, stream and n."
        )


def _is_request_fields(extra: Any) -> bool:
    try:
        plain = json.loads(json.dumps(extra, allow_nan=False)) == extra
    except (TypeError, ValueError):
        return False
    return plain and isinstance(extra, dict) and not extra.keys() & {"model", "messages", "stream", "n"}


def _check_address(url: str) -> None:
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or "@" in parts.netloc or parts.query or len(url.split()) > 1:
        raise InputError(
            "generator.base_url must be an address such as http://localhost:8000/v1, with no password or "
            "query. Put a key in an environment variable, and name that with generator.api_key_env."
        )


THEME_SETTINGS = Composer(
    ThemeConfig, primary="themes", preset=None, name_lists=("authors",), check=_check_themes
)
GENERATE_SETTINGS = Composer(
    GenerateConfig,
    primary="generate",
    preset=("generator", "local"),
    name_lists=("prompt", "authors", "keep"),
    check=_check_generate,
)
