import os

import pytest

from stylescope.corpus import load_corpus
from stylescope.features import parsing, pipelines


@pytest.mark.parametrize(
    "unit", ["Mary Smith lives in London. ", "word ", "x"], ids=["prose", "no stops", "no spaces"]
)
def test_batches_are_bounded_and_lose_nothing(unit):
    text = (unit * (1_100_000 // len(unit))).strip()
    batches = ["".join(piece for _, piece in batch) for batch in parsing.batches([text])]
    assert max(map(len, batches)) <= parsing.BATCH_CHARACTERS
    assert "".join(batches).replace(" ", "") == text.replace(" ", "")


@pytest.mark.skipif(os.cpu_count() < 2, reason="needs two cores")
def test_a_text_over_a_million_characters_is_analysed_whole_on_several_cores(features, installed):
    installed("en")
    # Long words make the length at little cost in tokens.
    filler = f"It was {'very' * 100} far. "
    text = "Mary Smith left. " + filler * 2500 + "She came to London."
    assert len(text) > 1_000_000
    row = features([text], names=["NER"]).iloc[0]
    assert row["words"] == 3 + 4 * 2500 + 4
    assert (row[["persons", "places"]] * 2502).tolist() == pytest.approx([1, 1])


@pytest.mark.parametrize("where", ["copies", "threads", pytest.param("processes", marks=pytest.mark.slow)])
def test_counts_do_not_depend_on_who_parses_or_on_the_other_texts(installed, monkeypatch, where):
    texts, families = [*load_corpus().table["text"]], tuple(parsing.COUNTERS)
    if where == "threads":
        monkeypatch.setattr(parsing, "spare_cores", lambda: 0)
    if where == "processes":
        monkeypatch.setattr(parsing, "LEAST_FOR_PROCESSES", 0)
        texts.append(f"It was {'very' * 100} far. " * 2500)
    together = list(parsing.parse(texts, families, installed("en"), None))
    assert [number for number, _ in together] == list(range(len(texts)))
    for number in range(0, 112, 16):
        assert list(parsing.parse([texts[number]], families, installed("en"), None)) == [
            (0, together[number][1])
        ]


def test_a_pipeline_has_only_the_needed_parts_and_goes_when_it_knows_too_many_words(installed, monkeypatch):
    def load(folder, exclude):
        nlp = pipelines.load_pipeline(folder, exclude)
        loaded.append(nlp.component_names)
        return nlp

    loaded, batch = [], [(0, "Mary Smith lives in London.")]
    monkeypatch.setattr(parsing, "MOST_STRINGS", 0)
    before = parsing.count_batch(batch, ("NER",), installed("en"))
    monkeypatch.setattr(parsing, "load_pipeline", load)
    assert parsing.count_batch(batch, ("NER",), installed("en")) == before
    parsing.count_batch(batch, ("TAG",), installed("fr"))
    assert loaded == [["ner"], ["tok2vec", "morphologizer", "attribute_ruler"]]
