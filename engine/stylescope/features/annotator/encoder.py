"""The forward pass of spaCy's token encoder, on NumPy's BLAS.

spaCy's own keeps all that training would need, embeds a word anew each time it occurs, and multiplies with a
BLAS that has only plain loops for many processors. The vectors here are the same but for float32's rounding.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np


def replace_encoder(component: Any, design: Mapping[str, Any]) -> None:
    """Put an `Encoder` in place of a component's own, if its config `design` shows the usual one."""
    from thinc.api import Model, NumpyOps

    def layer(own: Any) -> Any:
        encode = Encoder(own)
        return Model("encoder", lambda model, docs, is_train: ([encode(doc) for doc in docs], None))

    for part in component.model.walk():
        part.ops = NumpyOps(use_blis=False)
    if _is_usual(design):
        component.model = layer(component.model)
    elif _is_usual(design.get("tok2vec", {})) and "Parser" in design["@architectures"]:
        reader = component.model.get_ref("tok2vec")
        reader.layers[0] = layer(reader.layers[0])


def _is_usual(design: Mapping[str, Any]) -> bool:
    if design.get("@architectures") != "spacy.Tok2Vec.v2":
        return False
    embed, encode = design["embed"], design["encode"]
    return (
        embed["@architectures"] == "spacy.MultiHashEmbed.v2"
        and not embed["include_static_vectors"]
        and encode["@architectures"] == "spacy.MaxoutWindowEncoder.v2"
        and encode["window_size"] == 1
    )


class Encoder:
    """Hashed embeddings of a token's attributes, then layers that each add what its two neighbours say."""

    def __init__(self, model: Any) -> None:
        def layers(name: str) -> list[Any]:
            return [layer for layer in model.walk(order="dfs_pre") if layer.name == name]

        self._attributes = layers("extract_features")[0].attrs["columns"]
        self._embeddings = layers("hashembed")
        self._mixer, *self._windows = map(_Maxout, layers("maxout"), layers("layernorm"))

    def __call__(self, doc: Any) -> np.ndarray:
        """Return a text's vectors (tokens, width). It is encoded alone, so no other affects its rounding."""
        margin = len(self._windows)
        # spaCy puts zeros around a text. Each layer uses up one on either side.
        vectors = np.pad(self._embed(doc.to_array(self._attributes)), ((0, 0), (margin, margin)))
        for layer in self._windows:
            middle = vectors[:, 1:-1]
            vectors = layer(np.concatenate([vectors[:, :-2], middle, vectors[:, 2:]]))
            vectors += middle
        return vectors.T.copy()

    def _embed(self, attributes: np.ndarray) -> np.ndarray:
        """Return the vectors (width, tokens) of tokens without their context. Equal ones are done once."""
        rows = np.ascontiguousarray(attributes).view(f"V{attributes.itemsize * attributes.shape[1]}")
        _, firsts, places = np.unique(rows.ravel(), return_index=True, return_inverse=True)
        parts = [layer.predict(attributes[firsts, layer.attrs["column"]]) for layer in self._embeddings]
        return self._mixer(np.hstack(parts).T).take(places, axis=1)


class _Maxout:
    """The largest of several linear maps, normalised. A token is a column, so that every step is on rows."""

    def __init__(self, maxout: Any, norm: Any) -> None:
        self._width, self._pieces, inputs = maxout.get_param("W").shape
        self._weights = maxout.get_param("W").transpose(1, 0, 2).reshape(-1, inputs)
        self._bias = maxout.get_param("b").T.reshape(-1, 1)
        self._gain, self._shift = norm.get_param("G")[:, None], norm.get_param("b")[:, None]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        pieces = self._weights @ inputs
        pieces += self._bias
        best = pieces.reshape(self._pieces, self._width, inputs.shape[1]).max(axis=0)
        best -= best.mean(axis=0)
        best *= (np.einsum("ij,ij->j", best, best) / self._width + 1e-8) ** -0.5
        best *= self._gain
        best += self._shift
        return best
