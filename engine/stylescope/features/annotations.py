"""What is counted in a piece of text that spaCy has annotated. All are sums, so a text's pieces add up."""

from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np

Counts = dict[str, float]

_TAGS = {"nouns": "NOUN", "verbs": "VERB", "adjectives": "ADJ"}
# Each language's training corpus has its own labels.
_ENTITIES = {
    "persons": ("PER", "PERSON", "PRS", "PS", "persName"),
    "places": ("LOC", "GPE", "GPE_LOC", "LC", "placeName", "geogName"),
    "organisations": ("ORG", "ORGANIZATION", "GPE_ORG", "OG", "orgName"),
}
# The open and closed classes of Universal Dependencies.
_CONTENT = {"ADJ", "ADV", "INTJ", "NOUN", "PROPN", "VERB"}
_FUNCTION = {"ADP", "AUX", "CCONJ", "DET", "NUM", "PART", "PRON", "SCONJ"}
# Relations that head a subordinate clause, in Universal Dependencies and in English's own scheme.
_SUBORDINATE = {"acl", "advcl", "ccomp", "csubj", "csubjpass", "relcl"}


def _words(tokens: Any) -> list[Any]:
    return [token for token in tokens if any(map(str.isalnum, token.text))]


def count_classes(doc: Any) -> Counts:
    """Return the counts behind the family TAG."""
    tags = Counter(token.pos_ for token in _words(doc))
    return {"tagged_words": tags.total(), **{column: tags[tag] for column, tag in _TAGS.items()}}


def count_entities(doc: Any) -> Counts:
    """Return the counts behind the family NER."""
    labels = Counter(entity.label_ for entity in doc.ents)
    return {column: sum(labels[name] for name in names) for column, names in _ENTITIES.items()}


def count_syntax(doc: Any) -> Counts:
    """Return the counts behind TCR. A measure of sentences has `name.n`, `name.sum` and `name.squares`."""
    words = _words(doc)
    counts: Counts = {
        **Counter(f"pos_{token.pos_.lower()}" for token in doc),
        "tokens": len(doc),
        "words": len(words),
        "stop_words": sum(word.is_stop for word in words),
        "content_words": sum(word.pos_ in _CONTENT for word in words),
        "function_words": sum(word.pos_ in _FUNCTION for word in words),
        "clauses": sum(word.dep_.partition(":")[0] in _SUBORDINATE for word in words),
    }
    sentences = [sentence for sentence in doc.sents if _words(sentence)]
    distances = [np.abs([token.head.i - token.i for token in sentence]) for sentence in sentences]
    content = [{token.lower for token in sentence if token.pos_ in _CONTENT} for sentence in sentences]
    vectors = np.array([sentence.tensor.mean(axis=0, dtype=float) for sentence in sentences])
    vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    by_sentence = {
        "dependency_distance": [links.mean() for links in distances],
        "adjacent_dependencies": [(links == 1).mean() for links in distances],
        "tree_depth": [max(len(list(word.ancestors)) for word in _words(sentence)) for sentence in sentences],
        "coherence_first_order": [one @ other for one, other in pairwise(vectors)],
        "coherence_second_order": [one @ other for one, other in zip(vectors, vectors[2:], strict=False)],
        "word_overlap": [bool(one & other) for one, other in pairwise(content)],
    }
    for name, found in by_sentence.items():
        values = np.array(found, dtype=float)
        counts |= {f"{name}.n": len(values), f"{name}.sum": values.sum(), f"{name}.squares": values @ values}
    return counts
