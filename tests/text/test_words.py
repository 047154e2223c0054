import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stylescope.text.words import PASSAGE_WORD, count_spaced_words, split_tokens, split_words, tokens_in_order


def test_the_four_rules_read_one_text_differently():
    text = "« Peut-être 3,5 l'an, 東京 »"
    assert split_words(text) == ["peut", "être", "l", "an", "東", "京"]
    assert split_tokens(text, "fr") == (["Peut-être", "3,5", "l'", "an", "東", "京"], ["«", ",", "»"])
    assert tokens_in_order(text, "fr") == ["«", "Peut-être", "3,5", "l'", "an", ",", "東", "京", "»"]
    assert count_spaced_words(text) == 6
    assert PASSAGE_WORD.findall(text) == ["«", "Peut-être", "3,5", "l'an,", "東", "京", "»"]


@pytest.mark.parametrize(
    ("language", "text", "words", "marks"),
    [
        ("fr", "L'autobus, peut-être...", ["L'", "autobus", "peut-être"], [",", "..."]),
        ("en", "I can't--'never' 3.50", ["I", "can't", "never", "3.50"], ["--", "'", "'"]),
        ("en", "ψυχή, душа, âme _soul_", ["ψυχή", "душа", "âme", "soul"], [",", ",", "_", "_"]),
        ("hi", "हिन्दी भाषा", ["हिन्दी", "भाषा"], []),
        ("zh", "我用GPU。", ["我", "用", "GPU"], ["。"]),
    ],
)
def test_tokens_are_found(language, text, words, marks):
    assert split_tokens(text, language) == (words, marks)


@settings(derandomize=True)
@given(st.text("ab \n\r\x1c\x85\u00a0\u2028", max_size=30))
def test_spaced_words_are_counted_across_slices(text):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("stylescope.text.words.SLICE_CHARACTERS", 4)
        assert count_spaced_words(text) == len(text.split())
