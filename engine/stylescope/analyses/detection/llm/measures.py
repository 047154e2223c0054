"""What is measured of a passage on its own, whoever may have written it. The costly parts are cached."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from stylescope.analyses.detection.llm.language_model import LanguageModel
from stylescope.analyses.detection.settings import DetectConfig
from stylescope.embedding import default_models, embed_texts
from stylescope.features import compute_features
from stylescope.text.function_words import function_words
from stylescope.text.passages import word_count
from stylescope.text.sentences import split_sentences
from stylescope.text.words import split_words
from stylescope.workspace import Workspace

_COUNTED = ["word_length", "sentence_length", "Entropy"]
_TAGGED = ["nouns", "verbs", "adjectives"]


@dataclass(frozen=True)
class Measures:
    """The `features` and, if the embedding has a weight, the `vectors`. Both are indexed by text."""

    features: pd.DataFrame
    vectors: pd.DataFrame | None


def measure(passages: pd.DataFrame, model: LanguageModel | None, work: Workspace) -> Measures:
    """Return the measures of each `text`, which is a `whole` passage or its start, and record the models."""
    config, passages = work.options(DetectConfig), passages.drop_duplicates("text")
    texts, vectors = passages["text"].tolist(), None
    if config.weights.embedding:
        chosen = config.embedding_model or default_models(work.language, "cpu")[0]
        for name, embedding in embed_texts(texts, [chosen], work.resources, options=config.embedding).items():
            vectors = pd.DataFrame(embedding.vectors, texts)
            work.record["models"][name] = {"role": "embedding", **embedding.info}

    names = _COUNTED + _TAGGED if config.weights.style else _COUNTED
    openings = [text[:30] for text in texts]
    counted = compute_features(texts, names, ids=openings, language=work.language, resources=work.resources)
    listed = function_words(work.language)
    features = [pd.DataFrame(_habits(text, listed) for text in texts), counted.drop(columns="words")]
    if model:
        # A shortened passage shares the reading of the whole one, since the model does not look ahead.
        tokens = model.read(passages["whole"].tolist(), work.resources)
        features.append(pd.DataFrame(map(_predictability, texts, tokens)))
        account = {"role": "predictability", "id": model.name, "revision": model.revision}
        work.record["models"][Path(model.name).name] = account
    return Measures(pd.concat(features, axis="columns").set_axis(texts), vectors)


def _habits(text: str, listed: set[str]) -> dict[str, float]:
    sentences = np.array([word_count(sentence) for sentence in split_sentences(text)])
    habits = {
        "sentence_variation": sentences.std() / sentences.mean(),
        "commas": text.count(",") / sentences.sum(),
        "other_marks": sum(map(text.count, ";:!?(")) / sentences.sum(),
    }
    words = split_words(text)
    if listed and words:
        habits["function_words"] = np.mean([word in listed for word in words])
    return habits


def _predictability(text: str, tokens: np.ndarray) -> dict[str, float]:
    """Return the mean `surprisal`, and as `conformity` its standard score below the model's own draws."""
    tokens = tokens[tokens["end"] <= len(text)]
    surprisal = tokens["surprisal"].astype(float)
    deviation = np.sqrt(max(tokens["variance"].sum(), 1e-6))
    return {"surprisal": surprisal.mean(), "conformity": (tokens["entropy"] - surprisal).sum() / deviation}
