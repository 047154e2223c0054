import re
from pathlib import Path


def test_inspect_shows_the_groups_and_its_table_reads_back(command):
    status, printed, _ = command("inspect")
    assert status == 0
    assert "112 texts in 7 groups" in printed
    Path("copy.csv").write_text(table := command("inspect", "--csv")[1], encoding="utf-8")
    assert command("inspect", "copy.csv", "--csv")[1] == table


def test_inspect_shows_what_an_ambiguous_layout_would_give_and_a_pattern_that_works(command):
    Path("texts").mkdir()
    for name in ("GPT_Hemingway_1", "GPT_Shelley_1", "Shelley_Frankenstein"):
        Path(f"texts/{name}.txt").write_text(f"The text of {name}.")
    status, printed, told = command("inspect", "texts")
    assert status == 2 and re.search(r"GPT\W+2\b", printed)
    pattern = re.search(r'corpus\.pattern=".*?"', told)[0]
    status, printed, _ = command("inspect", "texts", pattern)
    assert status == 0 and "Hemingway_GPT" in printed and "Shelley_GPT" in printed
