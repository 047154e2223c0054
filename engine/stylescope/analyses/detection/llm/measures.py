"""What the language model and the embedding model make of passages. Neither runs unless it has a weight."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from stylescope.analyses.detection.llm.language_model import LanguageModel
from stylescope.analyses.detection.settings import DetectConfig
from stylescope.embedding import embed_texts, single_model
from stylescope.workspace import Workspace


@dataclass(frozen=True)
class Measures:
    """A row for each passage: its `surprisal` and `conformity` in `predictability`, and its unit vector."""

    predictability: pd.DataFrame | None
    vectors: np.ndarray | None


def measure(passages: pd.DataFrame, work: Workspace) -> Measures:
    """Return the measures of each `text`, which is a `whole` passage or its start, and record the models."""
    config, predictability, vectors = work.options(DetectConfig), None, None
    if config.weights.predictability:
        model = LanguageModel.find(config.language_model)
        # A shortened passage shares the reading of the whole one, since the model does not look ahead.
        tokens = model.read(passages["whole"].tolist(), work.resources)
        predictability = pd.DataFrame(map(_predictability, passages["text"], tokens))
        account = {"role": "predictability", "id": model.name, "revision": model.revision}
        work.record["models"][Path(model.name).name] = account
    if config.weights.embedding:
        chosen = config.embedding_model or single_model(work.language)
        codes, texts = pd.factorize(passages["text"])
        embeddings = embed_texts(texts.tolist(), [chosen], work.resources, options=config.embedding)
        for name, embedding in embeddings.items():
            vectors = np.asarray(embedding.vectors)[codes]
            vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
            work.record["models"][name] = {"role": "embedding", **embedding.info}
    return Measures(predictability, vectors)


def _predictability(text: str, tokens: np.ndarray) -> dict[str, float]:
    """Return the mean `surprisal`, and as `conformity` its standard score below the model's own draws."""
    tokens = tokens[tokens["end"] <= len(text)]
    surprisal = tokens["surprisal"].astype(float)
    deviation = np.sqrt(max(tokens["variance"].sum(), 1e-6))
    return {"surprisal": surprisal.mean(), "conformity": (tokens["entropy"] - surprisal).sum() / deviation}
