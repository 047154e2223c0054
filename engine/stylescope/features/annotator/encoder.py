"""The forward pass of spaCy's token encoder, on NumPy's BLAS.

spaCy's own keeps all that training would need, embeds a word anew each time it occurs, and multiplies with a
BLAS that has only plain loops for many processors. The vectors here are the same but for float32's rounding.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

_MOST_KNOWN = 30_000  # tokens whose vectors are kept. The common ones come early.
_BLOCK = 32  # New tokens are embedded so many at a time, so that their number cannot affect the rounding.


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
        self._known: dict[bytes, bytes] = {}  # a token's vector by its attributes

    def __call__(self, doc: Any) -> np.ndarray:
        """Return a text's vectors (tokens, width). It is encoded alone, so no other affects its rounding."""
        margin = len(self._windows)
        # spaCy puts zeros around a text. Each layer uses up one on either side.
        embedded = self._embed(doc.to_array(self._attributes))
        vectors = np.zeros((len(embedded), len(doc) + 2 * margin), np.float32)
        vectors[:, margin : margin + len(doc)] = embedded
        for layer in self._windows:
            middle = vectors[:, 1:-1]
            vectors = layer(np.concatenate([vectors[:, :-2], middle, vectors[:, 2:]]))
            vectors += middle
        return vectors.T.copy()

    def _embed(self, attributes: np.ndarray) -> np.ndarray:
        """Return the vectors (width, tokens) of tokens without their context. Most have been met before."""
        tokens, known = _as_bytes(attributes), self._known
        rows = {token: row for row, token in enumerate(tokens) if token not in known}
        new = dict(zip(rows, self._mix(attributes[list(rows.values())]), strict=True)) if rows else {}
        if len(known) < _MOST_KNOWN:
            known.update(new)
        vectors = b"".join([known.get(token) or new[token] for token in tokens])
        return np.frombuffer(vectors, np.float32).reshape(len(tokens), -1).T

    def _mix(self, attributes: np.ndarray) -> list[bytes]:
        """Return the vector of each row of attributes."""
        padded = np.pad(attributes, ((0, -len(attributes) % _BLOCK), (0, 0)))
        parts = np.hstack([layer.predict(padded[:, layer.attrs["column"]]) for layer in self._embeddings])
        blocks = [self._mixer(block.T) for block in np.split(parts, len(parts) // _BLOCK)]
        return _as_bytes(np.hstack(blocks).T[: len(attributes)])


def _as_bytes(rows: np.ndarray) -> list[bytes]:
    return np.ascontiguousarray(rows).view(f"V{rows.itemsize * rows.shape[1]}").ravel().tolist()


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
