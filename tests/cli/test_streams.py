"""Names on standard output and standard error, whatever their encoding."""

import io
import sys

import pytest

from stylescope import cli


@pytest.fixture
def redirected(monkeypatch, tmp_path):
    """Run the command with both streams sent to one file in some encoding, and give the file's text."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "texts.csv").write_text(
        "author,text\nΚαβάφης,The sea was calm.\nAnn\u202eBo,It rained all day.\n", encoding="utf-8"
    )

    def run(encoding, *words):
        stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
        with monkeypatch.context() as patch, pytest.raises(SystemExit):
            for name, value in {"stdout": stream, "stderr": stream, "argv": ["stylescope", *words]}.items():
                patch.setattr(sys, name, value)
            cli.main()
        return stream.buffer.getvalue().decode()

    return run


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_redirected_output_carries_the_name_itself(redirected, encoding):
    table = redirected(encoding, "inspect", "texts.csv", "language=en")
    assert "Καβάφης" in table and "\u2068Ann\u202eBo\u202c\u2069" in table
    assert "Ποιήματα" in redirected(encoding, "inspect", "Ποιήματα")


def test_a_path_from_the_c_locale_keeps_its_letters(redirected):
    assert "Ποιήματα" in redirected(
        "ascii", "inspect", "Ποιήματα".encode().decode("ascii", "surrogateescape")
    )


def test_a_name_does_not_turn_an_error_round(redirected):
    assert "\u2068no\u202ewhere\u202c\u2069" in redirected("utf-8", "inspect", "no\u202ewhere")
