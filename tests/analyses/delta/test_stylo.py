import json
from dataclasses import replace

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform
from scipy.stats import zscore

from stylescope import InputError, load_corpus, save_results
from stylescope.analyses.delta.stylo import load_frequencies, load_wordlist, write_frequencies, write_wordlist
from stylescope.runtime.log import Log
from support.delta import run_delta, square, voices
from support.studies import blank_figures, study_texts

TABLE = '"a" "b" "c"\n"the" 5 4 1\n"of" 1 2 2.5\n"NA" 0 1e-02 3\n'


CORPUS = pd.DataFrame({"id": ["x/a", "x/b", "c"], "text": "some words", "author": "A"})


def from_table(tmp_path, text, corpus=CORPUS, encoding="utf-8", log=None):
    (path := tmp_path / "table.txt").write_bytes(text.encode(encoding))
    return run_delta(corpus, log, frequencies=str(path))


def test_our_table_is_stylo_s_byte_for_byte(data, tmp_path):
    folder = data / "stylo-expected" / "scenario3"
    write_frequencies(run_delta(folder / "corpus")["table_with_frequencies"], tmp_path / "ours")
    assert (tmp_path / "ours").read_bytes() == (folder / "table_with_frequencies.txt").read_bytes()


def test_stylo_s_table_gives_stylo_s_distances_without_the_texts(data):
    folder = data / "stylo-expected" / "scenario1"
    expected = pd.read_csv(folder / "distance_table_500mfw_0c.csv", sep=" ")
    corpus = pd.DataFrame({"id": expected.index[::-1], "text": "not read", "author": "A"})
    found = square(
        run_delta(corpus, words=500, frequencies=str(folder / "table_with_frequencies.txt"))["delta"]
    )
    assert_allclose(found.loc[expected.index, expected.columns], expected, rtol=0, atol=1e-9)


def test_both_files_come_back_with_awkward_names(tmp_path):
    corpus = voices()
    corpus.loc[:7, "id"] = ['say "no"', "a\\b", "=SUM(A1)", "NA", "word", "id", "Céline, #1", "it's;x"]
    tables = run_delta(corpus, culling=60)
    write_frequencies(tables["table_with_frequencies"], tmp_path / "table")
    write_wordlist(tables["wordlist"], tmp_path / "list")
    files = {"frequencies": str(tmp_path / "table"), "wordlist": str(tmp_path / "list")}
    again = run_delta(corpus.assign(text="not read"), culling=60, **files)
    assert_allclose(square(again["delta"]), square(tables["delta"]), atol=1e-12)
    assert '"\'=SUM(A1)"' in (tmp_path / "table").read_text(encoding="utf-8")


@pytest.mark.parametrize(("size", "spread"), [(1, " "), (3, "  b a"), (3, "b a  ")])
def test_character_ngrams_are_exchanged_as_stylo_spells_them(tmp_path, size, spread):
    corpus, settings = voices(), {"features": "characters", "ngram": size}
    tables, files = (
        run_delta(corpus, **settings),
        {name: tmp_path / name for name in ("frequencies", "wordlist")},
    )
    write_frequencies(tables["table_with_frequencies"], files["frequencies"])
    write_wordlist(tables["wordlist"], files["wordlist"])
    assert (
        f'\n"{spread}" ' in files["frequencies"].read_text()
        and f"\n{spread}\n" in files["wordlist"].read_text()
    )
    terms = list(tables["wordlist"]["word"])
    assert (
        list(load_wordlist(files["wordlist"])["word"])
        == list(load_frequencies(files["frequencies"])["word"])
        == terms
    )
    for key, file in files.items():
        again = run_delta(corpus, **settings, **{key: str(file)})
        assert_allclose(square(again["delta"]), square(tables["delta"]), atol=1e-12)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TABLE.replace(" ", "\t"), "utf-8"),
        (TABLE.replace("\n", " \r\n") + "\r\n", "utf-8-sig"),
        ("\t" + TABLE.replace(" ", "\t").replace('"', ""), "utf-16"),
        ('"",' + TABLE.replace(" ", ","), "utf-8"),
        (TABLE.replace(" ", " , ").replace('"', ""), "utf-8"),
        (TABLE.replace(" ", ";").replace("\n", ";\n"), "utf-8"),
        (TABLE.replace('"a"', '"a.txt"').replace(" ", "   "), "utf-8"),
        ('"the" "of" "NA"\n"c" 1 2.5 3\n"a" 5 1 0\n"b" 4 2 0.01\n', "utf-8"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    found = square(from_table(tmp_path, text, encoding=encoding)["table_with_frequencies"])
    assert list(found.index) == ["the", "of", "NA"]
    assert_allclose(found, [[5, 4, 1], [1, 2, 2.5], [0, 0.01, 3]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no frequencies"),
        ("It was a dark night.\nThe end was near at last.", "not a table of frequencies"),
        (TABLE.replace("2.5", "2,5"), "'of' has '2,5' for a number.* decimal points"),
        (TABLE + '"Total" 6 6.01 6.5', "'Total' is the sum"),
        (TABLE.replace(" 2.5", ""), "'of' has 2 cells under 3 names"),
        (TABLE.replace("2.5", "-1"), "'of' has a negative"),
        (TABLE.replace("2.5", "NaN"), "'of' has a negative or missing"),
        (TABLE.replace('"of"', '"the"'), "word 'the' more than once"),
        (TABLE.replace('"b"', '"d"'), "no frequencies for 'x/b'"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        from_table(tmp_path, text)


def raw_counts(corpus):
    words = corpus.assign(word=corpus["text"].str.split()).explode("word", ignore_index=True)
    counts = pd.crosstab(words["word"], words["id"])
    return counts.loc[counts.sum(axis=1).sort_values(ascending=False, kind="stable").index]


def cosine_delta(frequencies):
    return squareform(pdist(zscore(frequencies.T.to_numpy(), ddof=1), "cosine"))


@pytest.mark.parametrize("words", [30, 400], ids=["sums under 100", "sums over 100"])
def test_counts_are_divided_by_the_lengths_of_the_texts(tmp_path, words):
    corpus = voices(words=words, growth=words)
    counts = raw_counts(corpus)
    expected = cosine_delta((counts / counts.sum()).head(20))
    assert abs(cosine_delta(counts.head(20)) - expected).max() > 0.3
    assert_allclose(
        square(from_table(tmp_path, counts.head(20).to_csv(), corpus)["delta"]), expected, atol=1e-12
    )
    found = study_texts(corpus, analyses=["delta"], delta={"frequencies": counts.head(20).T})
    assert_allclose(square(found.tables["delta"]), expected, atol=1e-12)


def test_whole_numbers_that_are_not_the_texts_counts_need_the_users_word():
    corpus = voices(growth=400)
    counts = raw_counts(corpus)
    per_thousand = (1000 * counts / counts.sum()).round()

    def distances(given, texts, **settings):
        results = study_texts(texts, analyses=["delta"], delta={"frequencies": given, **settings})
        return square(results.tables["delta"])

    unread = corpus.assign(text="not read")
    for table, texts in [(counts, unread), (per_thousand, corpus)]:
        with pytest.raises(InputError, match=r"look like counts.*delta\.table=complete_counts"):
            distances(table, texts)
    expected = cosine_delta(counts / counts.sum())
    assert_allclose(distances(counts, unread, table="complete_counts"), expected, atol=1e-12)
    assert_allclose(distances(per_thousand, corpus, table="relative"), cosine_delta(per_thousand), atol=1e-12)


def test_mismatched_texts_are_named(tmp_path):
    with pytest.raises(InputError, match="chunk_words=null"):
        from_table(tmp_path, TABLE, CORPUS.assign(id=["a#1", "a#2", "b"]))
    from_table(tmp_path, '"a" "b" "c" "d"\n"the" 5 4 1 2\n"of" 1 2 3.5 4\n', log=(log := Log()))
    assert "leaves out 'd'" in log.warnings[0]
    with pytest.raises(InputError, match=r"Cannot read delta\.wordlist="):
        run_delta(CORPUS, wordlist=str(tmp_path / "absent"))


def test_a_word_list_chooses_and_orders_the_words(tmp_path):
    (path := tmp_path / "wordlist.txt").write_text("# comment\n\nCI\n#ba\nbe \nzzz\nci\nda\n")
    corpus, log = voices(), Log()
    found = square(run_delta(corpus, log, wordlist=str(path))["table_with_frequencies"])
    assert list(found.index) == ["ci", "be", "da"] and "'zzz'" in log.warnings[0]
    assert_allclose(found, square(run_delta(corpus)["table_with_frequencies"]).loc[found.index])
    path.write_text("ci, be, da")
    with pytest.raises(InputError, match="one word to a line"):
        run_delta(corpus, wordlist=str(path))


@pytest.mark.parametrize("contraction", ["don^t", "don't", "Don’t"])
def test_a_word_list_from_stylo_is_counted_by_stylos_rule(tmp_path, contraction):
    (path := tmp_path / "wordlist.txt").write_text(f"{contraction}\nto-day\nto\n", encoding="utf-8")
    texts = ["I don't go to-day.", "Don’t--don't go to town!", "To-day, to-day"]
    corpus, log = CORPUS.assign(text=texts), Log()
    found = square(run_delta(corpus, log, wordlist=str(path))["table_with_frequencies"])
    assert list(found.index) == ["don^t", "to-day", "to"]
    assert_allclose(found, [[25, 40, 0], [25, 0, 100], [0, 20, 0]])
    assert not any("leaves out" in warning for warning in log.warnings)


def test_the_table_is_not_mistaken_for_a_text(tmp_path):
    path = tmp_path / "table_with_frequencies.txt"
    path.write_text('"a" "b"\n"the" 5.1 4.2\n')
    with pytest.raises(InputError, match=r"delta\.frequencies=table_with"):
        load_corpus(path)


def test_results_hold_stylo_s_files_and_a_large_matrix(tmp_path, monkeypatch):
    monkeypatch.setattr("stylescope.report.page.save_figures", blank_figures)
    corpus = voices(authors=2, works=1, chunks=500, words=60, growth=0)
    corpus.loc[:1, "id"] = ['=a,"b"', "é"]
    results = study_texts(corpus, analyses=["delta"], delta={"sweep": []})
    save_results(results, tmp_path)
    files = json.loads((tmp_path / "run.json").read_text())["files"]
    assert {"tables/table_with_frequencies.txt", "tables/wordlist.txt", "tables/delta.csv"} <= set(files)
    found = pd.read_csv(tmp_path / "tables" / "delta.csv", index_col="id")
    assert list(found.index) == list(found.columns) == ['\'=a,"b"', *corpus["id"][1:]]
    assert_allclose(found, square(results.tables["delta"]), rtol=1e-12)
    save_results(replace(results, tables={"groups": results.tables["groups"]}), tmp_path)
    assert [path.name for path in (tmp_path / "tables").iterdir()] == ["groups.csv"]
