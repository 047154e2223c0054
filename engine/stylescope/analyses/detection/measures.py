"""What is measured of a passage on its own, whoever may have written it. The costly parts are cached."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stylescope.analyses.detection.language_model import LanguageModel
from stylescope.analyses.detection.settings import DetectConfig
from stylescope.embedding import default_models, embed_texts
from stylescope.features import compute_features
from stylescope.runtime.resources import Resources
from stylescope.text.function_words import function_words
from stylescope.text.passages import word_count
from stylescope.text.sentences import split_sentences
from stylescope.text.words import split_words

_COUNTED = ["word_length", "sentence_length", "Entropy"]
_TAGGED = ["nouns", "verbs", "adjectives"]


@dataclass
class Measures:
    """`features` and `vectors` are indexed by a passage's text. `models` says what made them."""

    features: pd.DataFrame
    vectors: pd.DataFrame | None = None
    models: dict[str, Any] = field(default_factory=dict)


def measure(
    passages: pd.Series,
    language: str,
    reader: LanguageModel | None,
    config: DetectConfig,
    resources: Resources,
) -> Measures:
    """`passages` maps each text to the full-length passage that it is, or is the start of."""
    texts = list(passages.index)
    measures = Measures(_habits(texts, language))
    if config.weights.embedding:
        model = config.embedding_model or default_models(language, "cpu")[0]
        embedded = embed_texts(texts, [model], resources, options=config.embedding)
        ((name, embedding),) = embedded.items()
        measures.vectors = pd.DataFrame(embedding.vectors, texts)
        measures.models[name] = {"role": "embedding", **embedding.info}
    counted = compute_features(
        texts,
        _COUNTED + _TAGGED * bool(config.weights.style),
        ids=[text[:30] for text in texts],
        language=language,
        resources=resources,
    )
    measures.features = measures.features.join(counted.drop(columns="words").set_axis(texts))
    if reader:
        tokens = reader.read(list(passages))
        rows = [
            _predictability(read[read["end"] <= len(text)]) for text, read in zip(texts, tokens, strict=True)
        ]
        measures.features = measures.features.join(pd.DataFrame(rows, texts))
        record = {"role": "predictability", "id": reader.name, "revision": reader.revision}
        measures.models[Path(reader.name).name] = record
    return measures


def _habits(texts: Sequence[str], language: str) -> pd.DataFrame:
    listed, rows = function_words(language), []
    for text in texts:
        sentences, words = [word_count(sentence) for sentence in split_sentences(text)], split_words(text)
        row = {
            "sentence_variation": np.std(sentences) / np.mean(sentences),
            "commas": text.count(",") / sum(sentences),
            "other_marks": sum(map(text.count, ";:!?(")) / sum(sentences),
        }
        if listed and words:
            row["function_words"] = np.mean([word in listed for word in words])
        rows.append(row)
    return pd.DataFrame(rows, list(texts))


def _predictability(tokens: np.ndarray) -> dict[str, float]:
    """`conformity` is how much likelier the tokens are than the model's own draws would be, in their sd."""
    surprisal, spread = tokens["surprisal"].astype(float), np.sqrt(max(tokens["variance"].sum(), 1e-6))
    return {"surprisal": surprisal.mean(), "conformity": (tokens["entropy"] - surprisal).sum() / spread}
