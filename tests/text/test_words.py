import sys
import unicodedata
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stylescope.features.sets.prose import read_prose
from stylescope.text.counts import count_words
from stylescope.text.levelling import level
from stylescope.text.normalising import normalise, single_spaced
from stylescope.text.sentences import sentence_tokens
from stylescope.text.words import split_tokens, split_words, tokens_in_order, word_count, word_spans


def test_the_rules_read_one_text_differently():
    text = "« Peut-être 3,5 l'an, 東京 »"
    assert split_words(text) == ["peut", "être", "l", "an", "東", "京"]
    assert split_words(text, rule="stylo") == ["peut-être", "l", "an", "東", "京"]
    assert split_tokens(text, "fr") == (["Peut-être", "3,5", "l'", "an", "東", "京"], ["«", ",", "»"])
    assert tokens_in_order(text, "fr") == ["«", "Peut-être", "3,5", "l'", "an", ",", "東", "京", "»"]
    assert word_count(text) == 7
    assert [text[start:end] for start, end in word_spans(text)] == [
        "«",
        "Peut-être",
        "3,5",
        "l'an,",
        "東",
        "京",
        "»",
    ]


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


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("fa", "من کتاب می\u200cخوانم.", "من کتاب می\u200cخوانم"),
        ("fa", "\u200fکتاب\u200c ها\u200e", "کتاب ها"),
        ("ar", "كتـــاب جميل", "كتاب جميل"),
        ("si", "ශ්\u200dරී ලංකාව", "ශ්\u200dරී ලංකාව"),
        ("de", "Auf\u200clage", "Auflage"),
        ("ca", "col·lecció coŀlecció", "col·lecció col·lecció"),
        ("el", "ήρθε· έφυγε", "ήρθε έφυγε"),
        ("he", 'צה"ל צה״ל ג׳ון "שלום"', """צה"ל צה"ל ג'ון שלום"""),
        ("uk", "м’ясо м'ясо 'так'", "м'ясо м'ясо так"),
        ("hy", "Ինչո՞ւ եկար։", "Ինչու եկար"),
        ("am", "እሱ፡ወደ፡ቤት፡ሄደ።", "እሱ ወደ ቤት ሄደ"),
        ("bo", "བཀྲ་ཤིས་བདེ་ལེགས།", "བཀྲ ཤིས བདེ ལེགས"),
        ("th", "ฉัน\u200bกิน\u200bข้าว", "ฉัน กิน ข้าว"),
        ("ko", "大韓民國은 民主共和國이다.", "大韓民國은 民主共和國이다"),
        ("ja", "人々はコーヒーを飲む。", "人々 は コーヒー を 飲 む"),
        ("ja", "私 は 東京 へ 行く", "私 は 東京 へ 行く"),
        ("zh", "我们喜欢北京。", "我 们 喜 欢 北 京"),
        ("zh", "我们 喜欢 北京。 他们 不 喜欢。", "我们 喜欢 北京 他们 不 喜欢"),
        ("zh", "春眠不觉晓 处处闻啼鸟", "春 眠 不 觉 晓 处 处 闻 啼 鸟"),
    ],
)
def test_every_rule_finds_the_words_of_every_script(language, text, words):
    expected = words.split()
    assert split_words(text, keep_case=True) == expected
    assert [word for found, _ in sentence_tokens(normalise(text), language) for word in found] == expected
    assert word_count(text) == len(expected)
    counts = count_words([text], keep_case=True)
    assert dict(zip(counts.terms, counts.matrix.toarray()[0], strict=True)) == Counter(expected)
    assert split_words(level(text), keep_case=True) == expected


@pytest.mark.parametrize(
    ("text", "types"),
    [
        ("İçin için İÇİN", ["için"]),
        ("Işık ışık IŞIK", ["ışık"]),
        (unicodedata.normalize("NFD", "İki iki IRMAK Irmak İKİ"), ["iki", "ırmak"]),
        ("It is in it. Is it in Iğdır? It is in it.", ["it", "in", "is", "iğdır"]),
        ("ΟΔΟΣ.Οδος οδος", ["οδος"]),
    ],
)
def test_capitals_are_those_of_the_texts_language(text, types):
    assert count_words([text]).terms.tolist() == types
    assert set(split_words(text)) == set(read_prose(normalise(text), "").vocabulary) == set(types)
    assert set(split_words(level(text))) == set(types)


def test_the_words_of_a_spaced_chinese_text_stay_whole_in_a_sentence_of_one():
    found = sentence_tokens(normalise("我们 喜欢 北京 。 谢谢 ！"), "zh")
    assert [words for words, _ in found] == [["我们", "喜欢", "北京"], ["谢谢"]]


def test_stylos_rule_keeps_contractions_and_compounds():
    text = "Don't go to-day--it’s John's o'clock - 'tis _can't_ well---so"
    expected = ["don^t", "go", "to-day", "it^s", "john^s", "o", "clock", "tis", "can", "t", "well", "so"]
    as_stylo = [*expected[:3], "it", "s", *expected[4:]]
    for rule, words in (("joined", expected), ("stylo", as_stylo)):
        assert split_words(text, rule=rule) == words
        assert sorted(count_words([text], rule=rule).terms) == sorted(words)


@settings(derandomize=True)
@given(st.text("ab \n\r\x1c\x85\u00a0\u2028", max_size=30))
def test_spaced_words_are_counted_across_slices(text):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("stylescope.text.words.SLICE_CHARACTERS", 4)
        assert word_count(text) == len(text.split())


def test_only_the_plain_space_is_printable_so_single_spaced_misses_no_other():
    spaces = [chr(code) for code in range(sys.maxunicode + 1) if chr(code).isspace()]
    for space in spaces:
        assert single_spaced(f"{space}a{space}b {space}c{space}") == single_spaced(f"a{space}b c") == "a b c"
    assert len(spaces) > 20


def test_a_latin_word_is_the_same_alone_as_beside_a_mark():
    for code in range(0x80, 0x300):
        assert split_words(f"a{chr(code)}b") == split_words(f"«a{chr(code)}b")
