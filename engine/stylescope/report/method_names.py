"""Feature sets and validators, named for a reader."""

_NAMES = {
    "delta": "Frequent words (Delta)",
    "TCR": "Complexity and readability (TCR)",
    "AMNP": "Letter and word patterns (AMNP)",
    "features": "Supplied features",
    "embedding": "Embeddings",
    "lexicon": "Word categories",
    "char_ngrams": "Character 3–5-grams",
    "function_words": "Function words",
}


def method_name(method: str) -> str:
    kind, _, source = method.partition(":")
    return f"{_NAMES[kind]} ({source})" if source else _NAMES[kind]


def short_name(method: str) -> str:
    """Return a name for a panel's title, or for the middle of a sentence."""
    return "supplied features" if method == "features" else method.split(":", 1)[-1]
