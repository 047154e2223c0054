"""Find a lexicon's terms in a text: words, wildcards and phrases."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from stylescope.text.normalising import lower_case, normalise
from stylescope.text.unspaced import is_unspaced
from stylescope.text.words import tokens_in_order

# Stands for a wildcard. It is a letter that no normalised text has, so the tokeniser keeps it in its word.
_ANY = "ª"

Term = tuple[str, ...]  # A pattern for each token.


class Matcher:
    """Counts as LIWC does: the longest phrase wins and uses its words up, and a word as spelt beats a
    wildcard, as a longer wildcard beats a shorter."""

    def __init__(self, terms: Mapping[str, Mapping[str, float]], language: str) -> None:
        self._language = language
        self._weights: dict[Term, dict[str, float]] = {}
        for term, weights in terms.items():
            # A Chinese or Japanese term is one word in a text that has spaces, and else a phrase.
            for unspaced in {False, is_unspaced(term)}:
                self._weights.setdefault(self._split_term(term, unspaced), {}).update(weights)
        self._openings = {term[: end + 1] for term in self._weights for end in range(len(term))}
        self._patterns = {pattern for term in self._weights for pattern in term}
        self._longest = max(map(len, self._patterns), default=0)
        self._irregular = sorted(pattern for pattern in self._patterns if _ANY in pattern[:-1])
        self._fitting: dict[str, list[str]] = {}

    def _tokens(self, text: str, unspaced: bool = False) -> list[str]:
        # The apostrophe of l' ends a word in a text, but stands apart in a term that stops there.
        tokens = tokens_in_order(lower_case(text, self._language), self._language, unspaced)
        return [token.rstrip("'") or token for token in tokens]

    def _split_term(self, term: str, unspaced: bool) -> Term:
        patterns = []
        # In a term without letters, such as :*, an asterisk is itself.
        wild = any(map(str.isalnum, term))
        for part in normalise(term).split():
            tokens = self._tokens(part.replace("*", _ANY) if wild else part, unspaced)
            # A wildcard after a mark or a Chinese character has no word to complete.
            if len(tokens) > 1 and tokens[-1] == _ANY:
                tokens.pop()
            if len(tokens) > 1 and tokens[-1] == "'" and self._tokens(f"{tokens[-2]}'a")[-1] == "a":
                tokens.pop()
            patterns += tokens
        return tuple(patterns)

    def _fits(self, token: str) -> list[str]:
        """Return the patterns that a token fits, the closest first."""
        wild = []
        if token[0].isalnum():
            wild = [token[:end] + _ANY for end in range(min(len(token), self._longest) + 1)]
            wild += [pattern for pattern in self._irregular if fnmatchcase(token, pattern.replace(_ANY, "*"))]
            wild.sort(key=lambda pattern: pattern.count(_ANY) - len(pattern))
        return [pattern for pattern in (token, *wild) if pattern in self._patterns]

    def count(self, text: str) -> tuple[dict[str, float], int]:
        """Return each category's weighted number of words in a normalised text, and the number of all."""
        found: Counter[Term] = Counter()
        words, unspaced = 0, is_unspaced(text)
        for paragraph in text.split("\n"):
            tokens = self._tokens(paragraph, unspaced)
            words += sum(token[0].isalnum() for token in tokens)
            self._fitting |= {token: self._fits(token) for token in set(tokens) if token not in self._fitting}
            fitting = [self._fitting[token] for token in tokens]
            end = 0
            for start, patterns in enumerate(fitting):
                if patterns and start >= end and (term := self._longest_term(fitting, start)):
                    found[term] += 1
                    end = start + len(term)
        totals: dict[str, float] = defaultdict(float)
        for term, n in found.items():
            term_words = max(1, sum(pattern[0].isalnum() for pattern in term))
            for category, weight in self._weights[term].items():
                totals[category] += n * term_words * weight
        return totals, words

    def _longest_term(self, fitting: Sequence[list[str]], start: int) -> Term:
        """Return the longest term that starts at `start`, or an empty one."""
        longest: Term = ()
        openings, end = [longest], start
        while openings and end < len(fitting):
            longer = [(*opening, pattern) for opening in openings for pattern in fitting[end]]
            openings = [opening for opening in longer if opening in self._openings]
            longest = next(filter(self._weights.get, openings), longest)
            end += 1
        return longest
