import pandas as pd
import pytest

from stylescope.corpus import chunk_corpus, load_corpus, load_questioned, summary

PRINTED = "I was very glad,[1] in the morn-\ning."
WRITTEN = "I was very glad, in the morning."


@pytest.mark.parametrize("load", [load_corpus, load_questioned])
@pytest.mark.parametrize("kind", ["folder", "table", "frame"])
def test_every_kind_of_source_is_cleaned_unless_that_is_turned_off(tmp_path, load, kind):
    frame = pd.DataFrame(
        {"id": ["A_1", "A_2", "A_3"], "author": "A", "text": ["It is.", PRINTED, "So it is."]}
    )
    if kind == "folder":
        for row in frame.itertuples():
            (tmp_path / f"{row.id}.txt").write_text(row.text)
    elif kind == "table":
        frame.to_csv(tmp_path / "texts.csv", index=False)
    source = {"folder": tmp_path, "table": tmp_path / "texts.csv", "frame": frame}[kind]
    corpus = load(source)
    assert list(corpus.table["text"]) == ["It is.", WRITTEN, "So it is."]
    assert any("'A_2'" in note and "clean_text=false" in note for note in corpus.notes)
    assert list(load(source, options={"clean_text": False}).table["text"]) == list(frame["text"])


@pytest.mark.parametrize(
    ("sentence", "words"),
    [("他们昨天晚上来了，又走了吗？", 12), ("他们 昨天 晚上 来了， 又 走了。 ", 6), ("እሱ፡ወደ፡ቤት፡ሄደ፡ነበር። ", 5)],
)
def test_a_long_text_in_any_script_is_counted_and_cut_at_its_sentences(sentence, words):
    corpus = load_corpus({"A": sentence * 1000})
    assert not corpus.warnings
    assert summary(corpus)["words"].tolist() == [1000 * words]
    chunks = chunk_corpus(corpus).table["text"]
    assert len(chunks) == 2 * words
    assert all(chunk.startswith(sentence) and chunk.endswith(sentence.strip()) for chunk in chunks)
