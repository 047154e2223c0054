"""Runs a spaCy pipeline several times faster than spaCy does, and mostly without holding Python's lock.

The tokeniser, the weights and the annotations are spaCy's. Only the costly steps of prediction are our own,
and a component of any other design than the small pipelines' is left to spaCy.
"""

import threading
from collections.abc import Callable, Sequence
from typing import Any

from stylescope.features.annotator.encoder import replace_encoder
from stylescope.features.annotator.tag_rules import TagRules
from stylescope.features.annotator.transitions import DependencyParser, EntityFinder, is_greedy


class Annotator:
    """Takes over a pipeline, and applies the components in `names` in that order. Threads may share one."""

    def __init__(self, nlp: Any, names: Sequence[str]) -> None:
        self.nlp = nlp
        self._lock = threading.Lock()  # spaCy's own steps add to a vocabulary that all texts share.
        self._steps = [self._step(name) for name in names]

    def __call__(self, texts: Sequence[str]) -> list[Any]:
        """Return a `Doc` for each text. It has no lemmas, and may lack morphology."""
        with self._lock:
            docs = [self.nlp.make_doc(text) for text in texts]
        if written := [doc for doc in docs if len(doc)]:
            for step in self._steps:
                step(written)
        return docs

    def _step(self, name: str) -> Callable[[list[Any]], None]:
        component, config = self.nlp.get_pipe(name), self.nlp.config["components"][name]
        if "model" in config:
            replace_encoder(component, config["model"])

        def by_spacy(docs: list[Any]) -> None:
            with self._lock:
                list(component.pipe(docs, batch_size=len(docs)))

        match config["factory"]:
            case "tok2vec":
                return lambda docs: component.set_annotations(docs, component.predict(docs))
            case "parser" if is_greedy(config):
                return DependencyParser(component).apply
            case "ner" if is_greedy(config):
                return EntityFinder(component).apply
            case "attribute_ruler" if (rules := TagRules(component)).are_plain:
                return rules.apply
        return by_spacy
