from pathlib import Path


def test_inspect_shows_the_groups_and_its_table_reads_back(command):
    status, printed, _ = command("inspect")
    assert status == 0
    assert "112 texts in 7 groups" in printed
    Path("copy.csv").write_text(table := command("inspect", "--csv")[1], encoding="utf-8")
    assert command("inspect", "copy.csv", "--csv")[1] == table
