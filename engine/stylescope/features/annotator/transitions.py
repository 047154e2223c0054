"""spaCy's parser and entity recogniser, which both read a text by taking the best allowed move in turn."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from stylescope_kernels.arc_eager import MOVES, parse_tokens

_NEVER = -1e30  # the score of a move that training never saw


def is_greedy(config: Mapping[str, Any]) -> bool:
    """Return whether a component's config shows the design that the classes here follow."""
    model = config["model"]
    return (
        model["@architectures"] == "spacy.TransitionBasedParser.v2"
        and model["use_upper"]
        and model["maxout_pieces"] == 2
        and not model["extra_state_tokens"]
        and not config.get("learn_tokens")
    )


class _Network:
    """Scores moves from a few slots, such as the next token and the top of the stack.

    Each slot adds a term that depends on its token alone. A hidden unit is the larger of two such sums.
    """

    def __init__(self, component: Any) -> None:
        self._reader, lower, upper = component.model.layers
        self._slots, _, _, inputs = lower.get_param("W").shape
        self._weights = lower.get_param("W").transpose(3, 0, 2, 1).reshape(inputs, -1)
        self._empty = lower.get_param("pad")[0].transpose(0, 2, 1).ravel()
        self.hidden_bias = lower.get_param("b").T.ravel()
        names = [component.moves.get_class_name(move) for move in range(component.moves.n_moves)]
        self.kinds = np.array([name.partition("-")[0] for name in names])
        self.labels = np.array([name.partition("-")[2] for name in names])
        self.output = upper.get_param("W")[: len(names)].T.copy()
        self.output_bias = upper.get_param("b")[: len(names)].copy()
        self.output_bias[np.isin(range(len(names)), list(component.model.attrs["unseen_classes"]))] = _NEVER

    def terms(self, doc: Any) -> np.ndarray:
        """Return the terms (tokens + 1, slots, sums). The last row is for a slot without a token."""
        terms = np.empty((len(doc) + 1, self._weights.shape[1]), np.float32)
        np.matmul(self._reader.predict([doc]), self._weights, out=terms[:-1])
        terms[-1] = self._empty
        return terms.reshape(len(terms), self._slots, -1)

    def best_moves(self, sums: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        """Return the best of the `allowed` moves for each row of `sums`."""
        hidden = np.maximum(*np.split(sums + self.hidden_bias, 2, axis=-1))
        return np.where(allowed, hidden @ self.output + self.output_bias, -np.inf).argmax(axis=-1)


class DependencyParser:
    """Sets each token's head and relation, and so the sentences."""

    def __init__(self, component: Any) -> None:
        self._network = network = _Network(component)
        self._postprocesses = component.postprocesses
        self._kinds = np.array([MOVES.index(kind) for kind in network.kinds])
        labels = [*network.labels.tolist(), "ROOT"]
        self._relations = np.array([component.vocab.strings.add(label) for label in labels], np.uint64)

    def apply(self, docs: list[Any]) -> None:
        network = self._network
        weights = network.hidden_bias, network.output, network.output_bias
        for doc in docs:
            heads, moves = parse_tokens(network.terms(doc), *weights, self._kinds)
            offsets = np.where(heads < 0, 0, heads - np.arange(len(doc))).astype(np.uint64)
            doc.from_array(["HEAD", "DEP"], np.column_stack([offsets, self._relations[moves]]))
            for postprocess in self._postprocesses:
                postprocess(doc)


class EntityFinder:
    """Sets the entities of texts that have no sentences yet.

    A token is Outside of any, a Unit of its own, or Begins one, which goes on with In until its Last token.
    The slots are the token and, in an open entity, its first token and the one before. So the choice outside
    of an entity depends on no earlier one, and is made for all tokens at once.
    """

    def __init__(self, component: Any) -> None:
        self._network = _Network(component)

    def apply(self, docs: list[Any]) -> None:
        from spacy.tokens import Span

        for doc in docs:
            doc.set_ents([Span(doc, *entity) for entity in self._find(doc)])

    def _find(self, doc: Any) -> list[tuple[int, int, str]]:
        """Return each entity's start, end and label."""
        network, terms = self._network, self._network.terms(doc)
        kinds, labels = network.kinds, network.labels
        allowed = np.outer(doc.to_array("IS_SPACE") == 0, np.isin(kinds, ["B", "U"]) & (labels != ""))
        allowed[:, kinds == "O"] = True
        allowed[-1, kinds == "B"] = False
        openings = network.best_moves(terms[:-1, 0] + terms[-1, 1] + terms[-1, 2], allowed)

        entities, end = [], 0
        for start in np.flatnonzero(kinds[openings] != "O").tolist():
            if start < end:
                continue
            move, end = openings[start], start + 1
            label = labels[move]
            while kinds[move] in ("B", "I"):
                may_follow = (kinds == "L") | ((kinds == "I") & (end + 1 < len(doc)))
                sums = terms[end, 0] + terms[start, 1] + terms[end - 1, 2]
                move, end = network.best_moves(sums, may_follow & (labels == label)), end + 1
            entities.append((start, end, str(label)))
        return entities
