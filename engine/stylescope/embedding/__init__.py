"""Texts to vectors, through local and hosted models, never paying for the same text twice."""

from stylescope.embedding.catalogue import default_models, input_model, model_name, single_model
from stylescope.embedding.embed import Embedding, embed_texts
from stylescope.embedding.options import EmbeddingOptions

__all__ = [
    "Embedding",
    "EmbeddingOptions",
    "default_models",
    "embed_texts",
    "input_model",
    "model_name",
    "single_model",
]
