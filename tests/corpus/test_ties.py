import pandas as pd

from stylescope.corpus.ties import work_units


def test_works_rewrites_and_copies_are_tied():
    rows = [
        ("a", "one", "Ann", "Poems", ""),
        ("b", "two", "Ann", "Poems", ""),
        ("c", "three", "Bob", "Poems", ""),
        ("d", "four", "Bob", "", "a"),
        ("e", "three", "Bob", "", ""),
        ("f", "", "Bob", "", "absent"),
        ("g", "", "Ann", "", "absent"),
        ("h", "", "Ann", "", ""),
    ]
    table = pd.DataFrame(rows, columns=["id", "text", "author", "work", "source"]).assign(generator="")
    assert list(table["id"].groupby(work_units(table)).sum()) == ["abd", "ce", "fg", "h"]


def test_stories_on_one_theme_are_tied_whomever_they_imitate():
    rows = [
        ("a", "Ann", "x", "war"),
        ("b", "Bob", "x", "war"),
        ("c", "", "y", "war"),
        ("d", "Ann", "x", "sea"),
    ]
    table = pd.DataFrame([*rows, ("e", "Cy", "", "war")], columns=["id", "author", "generator", "work"])
    assert list(table["id"].groupby(work_units(table.assign(text="", source=""))).sum()) == ["abc", "d", "e"]
