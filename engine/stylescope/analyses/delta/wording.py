"""Delta's settings in a reader's words. Results saved by the first release lack some of the keys."""

from collections.abc import Mapping
from typing import Any

_MEASURES = {
    "cosine": "Cosine Delta",
    "burrows": "Burrows' Delta",
    "eder": "Eder's Delta",
    "quadratic": "quadratic Delta",
    "argamon": "Argamon's Delta",
    "manhattan": "Manhattan distance",
    "minmax": "min-max distance",
    "simple": "Eder's Simple distance",
}
_WORD_RULES = {"stylo": "words split as in stylo", "joined": "contractions and compounds kept whole"}


class Wording:
    """Names the `delta.*` settings of a run."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = settings
        self.measure = _MEASURES[settings["measure"]]
        self.linkage = f"{settings['linkage'].replace('ward', 'Ward')} linkage"
        kind, size = settings.get("features", "words"), settings.get("ngram", 1)
        self.features = kind if size == 1 else f"{kind.removesuffix('s')} {size}-grams"

    def counted(self, least: int, most: int | None = None) -> str:
        """Return `the 100 most frequent words`, or a range of them."""
        settings = self._settings
        n = f"{least:,}" if most in (None, least) else f"{least:,} to {most:,}"
        listed = f"{n} {self.features} of the given list"
        return listed if settings["wordlist"] else f"the {n} most frequent {self.features}"

    @property
    def details(self) -> str:
        """The settings that a caption adds in brackets, if any differs from the usual."""
        settings = self._settings
        parts = [
            "" if settings["frequencies"] else _WORD_RULES.get(settings.get("word_rule", ""), ""),
            f"culled at {settings['culling']:g}%" if settings["culling"] else "",
            "_ is a space" if settings.get("features") == "characters" else "",
            "case kept" if settings["keep_case"] else "",
        ]
        return f" ({'; '.join(filter(None, parts))})" if any(parts) else ""
