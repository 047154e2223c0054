"""What the TCR set reads from a parsed piece of text. All are sums, so a text's pieces add up."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

# The open and closed classes of Universal Dependencies.
_CONTENT = {"ADJ", "ADV", "INTJ", "NOUN", "PROPN", "VERB"}
_FUNCTION = {"ADP", "AUX", "CCONJ", "DET", "NUM", "PART", "PRON", "SCONJ"}
# Relations that head a subordinate clause, in Universal Dependencies and in English's own scheme.
_SUBORDINATE = {"acl", "advcl", "ccomp", "csubj", "csubjpass", "relcl"}


def count_syntax(doc: Any) -> dict[str, float]:
    """Counts by name. A measure of sentences has three: `name.n`, `name.sum` and `name.squares`."""
    tags = [token.pos_ for token in doc]
    words = [token for token in doc if any(map(str.isalnum, token.text))]
    counts: dict[str, float] = {f"pos_{tag.lower()}": n for tag, n in Counter(tags).items()}
    counts |= {
        "tokens": len(doc),
        "words": len(words),
        "stop_words": sum(token.is_stop for token in words),
        "content_words": sum(tags[token.i] in _CONTENT for token in words),
        "function_words": sum(tags[token.i] in _FUNCTION for token in words),
        "clauses": sum(token.dep_.partition(":")[0] in _SUBORDINATE for token in words),
    }

    heads = [token.head.i for token in doc]
    distances, depths = np.abs(np.array(heads) - np.arange(len(doc))), _depths(heads)
    is_word = np.zeros(len(doc), dtype=bool)
    is_word[[token.i for token in words]] = True
    spans = [slice(sentence.start, sentence.end) for sentence in doc.sents]
    # A row of asterisks between two scenes is no sentence.
    spans = [span for span in spans if is_word[span].any()]
    vectors = np.array([doc.tensor[span].mean(axis=0, dtype=float) for span in spans])
    vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    content = [{token.lower for token in doc[span] if tags[token.i] in _CONTENT} for span in spans]
    by_sentence = {
        "dependency_distance": [distances[span].mean() for span in spans],
        "adjacent_dependencies": [(distances[span] == 1).mean() for span in spans],
        "tree_depth": [depths[span][is_word[span]].max() for span in spans],
        "coherence_first_order": [one @ other for one, other in pairwise(vectors)],
        "coherence_second_order": [one @ other for one, other in zip(vectors, vectors[2:], strict=False)],
        "word_overlap": [bool(one & other) for one, other in pairwise(content)],
    }
    for name, found in by_sentence.items():
        values = np.array(found, dtype=float)
        counts |= {f"{name}.n": len(values), f"{name}.sum": values.sum(), f"{name}.squares": values @ values}
    return counts


def _depths(heads: Sequence[int]) -> np.ndarray:
    """How many links lead from each token to its sentence's root, which is its own head."""
    above = np.array(heads, dtype=np.intp)
    depths = (above != np.arange(len(above))).astype(np.intp)
    # Each round doubles the reach of `above`.
    for _ in range(len(above).bit_length()):
        depths, above = depths + depths[above], above[above]
    return depths
