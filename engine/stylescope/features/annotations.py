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
_CONTENT = ["ADJ", "ADV", "INTJ", "NOUN", "PROPN", "VERB"]
_FUNCTION = ["ADP", "AUX", "CCONJ", "DET", "NUM", "PART", "PRON", "SCONJ"]
# Relations that head a subordinate clause, in Universal Dependencies and in English's own scheme.
_SUBORDINATE = {"acl", "advcl", "ccomp", "csubj", "csubjpass", "relcl"}


def _are_words(doc: Any) -> np.ndarray:
    """Return whether each token has a letter or a digit."""
    words = doc.to_array("IS_ALPHA").astype(bool)
    others = doc.to_array("ORTH")[~words].tolist()
    words[~words] = [any(map(str.isalnum, doc.vocab.strings[token])) for token in others]
    return words


def _names(doc: Any, attribute: str) -> np.ndarray:
    """Return each token's tag or relation."""
    codes, places = np.unique(doc.to_array(attribute), return_inverse=True)
    return np.array([doc.vocab.strings[code] for code in codes.tolist()], str)[places]


def count_classes(doc: Any) -> Counts:
    """Return the counts behind the family TAG."""
    tags = Counter(_names(doc, "POS")[_are_words(doc)].tolist())
    return {"tagged_words": tags.total(), **{column: tags[tag] for column, tag in _TAGS.items()}}


def count_entities(doc: Any) -> Counts:
    """Return the counts behind the family NER."""
    labels = Counter(entity.label_ for entity in doc.ents)
    return {column: sum(labels[name] for name in names) for column, names in _ENTITIES.items()}


def count_syntax(doc: Any) -> Counts:
    """Return the counts behind TCR. A measure of sentences has `name.n`, `name.sum` and `name.squares`."""
    words, tags = _are_words(doc), _names(doc, "POS")
    content = np.isin(tags, _CONTENT)
    relations = Counter(_names(doc, "DEP")[words].tolist())
    counts: Counts = {
        **{f"pos_{tag.lower()}": n for tag, n in Counter(tags.tolist()).items()},
        "tokens": len(doc),
        "words": int(words.sum()),
        "stop_words": int(doc.to_array("IS_STOP")[words].sum()),
        "content_words": int(content[words].sum()),
        "function_words": int(np.isin(tags[words], _FUNCTION).sum()),
        "clauses": sum(n for name, n in relations.items() if name.partition(":")[0] in _SUBORDINATE),
    }
    for name, found in _by_sentence(doc, words, content).items():
        values = np.array(found, dtype=float)
        counts |= {f"{name}.n": len(values), f"{name}.sum": values.sum(), f"{name}.squares": values @ values}
    return counts


def _by_sentence(doc: Any, words: np.ndarray, content: np.ndarray) -> dict[str, Any]:
    """Return the measures of each sentence that has a word, or of each pair of them."""
    starts = np.flatnonzero((doc.to_array("SENT_START") == 1) | (np.arange(len(doc)) == 0))
    lengths, kept = np.diff(starts, append=len(doc)), np.logical_or.reduceat(words, starts)

    def means(values: np.ndarray) -> np.ndarray:
        return (np.add.reduceat(values, starts, dtype=float).T / lengths).T[kept]

    links, spellings = doc.to_array("HEAD").astype(np.int64), doc.to_array("LOWER")
    sentences = map(slice, starts[kept], (starts + lengths)[kept])
    vocabularies = [set(spellings[tokens][content[tokens]].tolist()) for tokens in sentences]
    vectors = means(doc.tensor) if kept.any() else np.empty((0, 1))
    vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return {
        "dependency_distance": means(np.abs(links)),
        "adjacent_dependencies": means(np.abs(links) == 1),
        "tree_depth": np.maximum.reduceat(_depths(links) * words, starts)[kept],
        "coherence_first_order": (vectors[:-1] * vectors[1:]).sum(axis=1),
        "coherence_second_order": (vectors[:-2] * vectors[2:]).sum(axis=1),
        "word_overlap": [bool(one & other) for one, other in pairwise(vocabularies)],
    }


def _depths(links: np.ndarray) -> np.ndarray:
    """Return each token's number of ancestors, from the offsets to the heads. A pass doubles the reach."""
    above, depths = np.arange(len(links)) + links, (links != 0).astype(np.int64)
    for _ in range(len(links).bit_length()):
        depths, above = depths + depths[above], above[above]
    return depths
