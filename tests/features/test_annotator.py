import numpy as np
import pytest

from stylescope.corpus import load_corpus
from stylescope.features.annotations import count_syntax
from stylescope.features.annotator import Annotator
from stylescope.features.pipelines import load_pipeline

FRENCH = (
    "Marcel Proust, dont la grand-mère aimait la vieille église de Saint-Hilaire, a quitté Paris pour "
    "l'Italie. « Viens-tu ? » dit-elle. La Société des gens de lettres en a publié la moitié, qu'il n'avait "
    "pas relue ; personne ne sait pourquoi il est resté à Aix en Provence"
)
AWKWARD = ["", "?", "Paris", "so  far \t from New  York", "There is no one in New York"]


@pytest.mark.parametrize("language", ["en", "fr"])
def test_annotations_are_those_of_spacy(installed, language):
    import spacy

    nlp = spacy.load(installed(language), exclude=["lemmatizer", "senter"])
    texts = [*load_corpus().table["text"][::8], FRENCH, *AWKWARD]
    names = sorted(nlp.pipe_names, key=lambda name: name != "ner")
    expected = [nlp.make_doc(text) for text in texts]
    for name in names:
        expected = list(nlp.get_pipe(name).pipe(expected))

    attributes = ["POS", "HEAD", "DEP", "SENT_START", "ENT_IOB", "ENT_TYPE"]
    for found, doc in zip(Annotator(nlp, names)(texts), expected, strict=True):
        words = [not token.is_space for token in doc]
        np.testing.assert_array_equal(found.to_array(attributes)[words], doc.to_array(attributes)[words])
        if len(doc):
            np.testing.assert_allclose(found.tensor, doc.tensor, atol=1e-4)
        depths = [
            [len(list(token.ancestors)) for token in sentence if any(map(str.isalnum, token.text))]
            for sentence in doc.sents
        ]
        assert count_syntax(found)["tree_depth.sum"] == sum(map(max, filter(None, depths)))


def test_a_rule_of_another_kind_is_left_to_spacy():
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("attribute_ruler").add([[{"LOWER": {"REGEX": "ly$"}}]], {"POS": "ADV"})
    (doc,) = Annotator(nlp, nlp.pipe_names)(["go slowly"])
    assert [token.pos_ for token in doc] == ["", "ADV"]


def test_a_texts_vectors_do_not_depend_on_what_was_read_before(installed, monkeypatch):
    def tensor(*before):
        nlp = load_pipeline(installed("en"), ["tagger", "parser", "ner", "lemmatizer", "senter"])
        return Annotator(nlp, ["tok2vec"])([*before, texts[0]])[-1].tensor

    texts = list(load_corpus().table["text"][:8])
    alone = tensor()
    np.testing.assert_array_equal(tensor(*texts[1:], texts[0][7:300]), alone)
    monkeypatch.setattr("stylescope.features.annotator.encoder._MOST_KNOWN", 1)
    np.testing.assert_array_equal(tensor(*texts), alone)
