"""Which calls the settings ask for, and the prompt of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import pandas as pd

from stylescope.corpus.columns import label_text
from stylescope.generation.settings import GenerateConfig
from stylescope.generation.sources import choose_excerpt, own_texts
from stylescope.generation.templates import Template, language_name
from stylescope.runtime.cache import digest
from stylescope.runtime.errors import InputError
from stylescope.text.words import word_count

STORY_WORDS = 2000
_MOST_CALLS = 100_000
# A word takes about 1.5 tokens, and a model may write twice what it was asked for.
_TOKENS_PER_WORD, _SPARE_TOKENS = 3, 256


@dataclass(frozen=True)
class Inputs:
    """What prompts are made of. `table` has the texts whole, and `authors` each one's name in a prompt."""

    table: pd.DataFrame
    authors: Mapping[str, str]
    sources: Sequence[Mapping[str, str]]
    themes: Sequence[str]
    language: str


@dataclass(frozen=True, eq=False)
class Group:
    """One generator's texts from one template for one author. `settings` holds all that shapes them."""

    author: str
    generator: str
    template: Template
    settings: dict[str, Any]
    excerpt: str
    authors_text: str

    @property
    def name(self) -> str:
        return "_".join(filter(None, (self.author, self.generator, self.template.name)))

    @cached_property
    def excerpt_words(self) -> int:
        return word_count(self.excerpt)

    @cached_property
    def recipe(self) -> str:
        return digest(self.author, self.generator, self.template.name, self.settings)[:16]


@dataclass(frozen=True, eq=False)
class Call:
    """One text to ask for. `source` is a row of the corpus, or empty."""

    group: Group
    theme: str
    source: Mapping[str, str]
    repeat: int
    words: int
    max_tokens: int
    language_name: str

    @cached_property
    def key(self) -> str:
        return digest(self.group.recipe, self.theme, self.source.get("id", ""), self.repeat)[:16]

    def prompt(self, excerpt: str) -> str:
        return self.group.template.fill(
            {
                "author": self.group.settings["authors"],
                "excerpt": excerpt,
                "language": self.language_name,
                "text": self.source.get("text", "").strip(),
                "theme": self.theme,
                "words": self.words,
            }
        )


def count_calls(number: int) -> str:
    return "1 call" if number == 1 else f"{number:,} calls"


def plan_calls(inputs: Inputs, templates: Sequence[Template], config: GenerateConfig) -> list[Call]:
    """Return every call, ordered so that an interrupted run leaves the groups about equally full."""
    spoken = language_name(inputs.language)
    calls: list[tuple[int, Call]] = []
    for template in templates:
        sources = inputs.sources if template.uses("text") else [{}]
        themes = inputs.themes if template.uses("theme") else [""]
        authors = inputs.authors if template.uses("author", "excerpt") else {"": ""}
        for author, name in authors.items():
            if len(calls) + config.repeats * len(themes) * len(sources) > _MOST_CALLS:
                raise InputError(
                    f"That makes over {_MOST_CALLS:,} calls, the limit. Lower repeats=, or split the work."
                )
            group = _group(inputs.table, author, name, template, config)
            for turn, (repeat, theme, source) in enumerate(product(range(config.repeats), themes, sources)):
                words = config.words or (word_count(source["text"]) if source else STORY_WORDS)
                most = config.generator.max_tokens or _TOKENS_PER_WORD * words + _SPARE_TOKENS
                calls.append((turn, Call(group, theme, source, repeat + 1, words, most, spoken)))
    return [call for _, call in sorted(calls, key=lambda entry: entry[0])]


def _group(table: pd.DataFrame, author: str, name: str, template: Template, config: GenerateConfig) -> Group:
    texts, options = own_texts(table, author), config.generator
    wanted = (config.excerpt_words or template.excerpt_words) if template.uses("excerpt") else 0
    excerpt = choose_excerpt(texts, wanted) if wanted else ""
    # Named as the config keys are, so that a change can be reported in the user's terms.
    settings = {
        "generator.model": options.model,
        "generator.temperature": options.temperature,
        "generator.top_p": options.top_p,
        "generator.extra": options.extra,
        "generator.context_tokens": options.context_tokens if wanted else None,
        "authors": name if template.uses("author") else "",
        "words": config.words,
        "excerpt_words": wanted,
        "seed": config.seed,
        "template": template.text,
        "excerpt": digest(excerpt)[:16] if excerpt else "",
    }
    return Group(author, label_text(options.label), template, settings, excerpt, "\n\n".join(texts["text"]))
