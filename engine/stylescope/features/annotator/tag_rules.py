"""Applies a pipeline's rules for parts of speech to a whole batch at once.

spaCy's attribute ruler tries every rule at every token, and also sets lemmas and morphology, which no feature
reads.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

_ATTRIBUTES = ["TAG", "POS", "DEP", "LOWER", "ORTH", "IS_SPACE"]


class TagRules:
    """The rules of an attribute ruler that set a part of speech. The last that fits a token decides."""

    def __init__(self, ruler: Any) -> None:
        self._strings = ruler.vocab.strings
        self._rules = [
            (pattern, rule["index"] % len(pattern), rule["attrs"]["POS"])
            for rule in ruler.patterns
            if "POS" in rule["attrs"]
            for pattern in rule["patterns"]
        ]
        self.are_plain = all(_is_plain(token) for pattern, _, _ in self._rules for token in pattern)

    def apply(self, docs: list[Any]) -> None:
        """Set each token's part of speech. The rules must be plain."""
        columns = dict(
            zip(_ATTRIBUTES, np.hstack([doc.to_array(_ATTRIBUTES).T for doc in docs]), strict=True)
        )
        lengths = [len(doc) for doc in docs]
        texts, tags = np.repeat(np.arange(len(docs)), lengths), columns["POS"].copy()
        for pattern, index, tag in self._rules:
            starts = np.arange(len(tags) - len(pattern) + 1)
            for offset, token in enumerate(pattern):
                for attribute, wanted in token.items():
                    starts = starts[self._fits(columns[attribute][starts + offset], wanted)]
            starts = starts[texts[starts] == texts[starts + len(pattern) - 1]]
            tags[starts + index] = self._code(tag)
        for doc, found in zip(docs, np.split(tags, np.cumsum(lengths)[:-1]), strict=True):
            for token, tag in zip(doc, found.tolist(), strict=True):
                token.pos = tag

    def _fits(self, codes: np.ndarray, wanted: Any) -> np.ndarray:
        if not isinstance(wanted, dict):
            return codes == self._code(wanted)
        ((test, values),) = wanted.items()
        return np.isin(codes, [self._code(value) for value in values], invert=test == "NOT_IN")

    def _code(self, value: str | int) -> np.uint64:
        return np.uint64(self._strings[value] if isinstance(value, str) else value)


def _is_plain(token: Mapping[str, Any]) -> bool:
    """Return whether a rule asks of a token only that attributes have some values, or do not."""
    return all(
        attribute in _ATTRIBUTES and (not isinstance(wanted, dict) or list(wanted) in (["IN"], ["NOT_IN"]))
        for attribute, wanted in token.items()
    )
