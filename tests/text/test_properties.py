"""What holds of any text, in any script. The examples are the same in every run."""

import textwrap
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stylescope.corpus import load_corpus
from stylescope.features.surface import count_surface
from stylescope.text.cleaning import clean
from stylescope.text.counts import count_words
from stylescope.text.levelling import level
from stylescope.text.normalising import as_written, normalise
from stylescope.text.passages import cut, excerpt, split_text
from stylescope.text.sentences import split_sentences
from stylescope.text.words import word_count

# For each language, its sentences and the encoding that it had before Unicode.
SENTENCES = {
    "en": (["Mr. Gray can’t come this morning.", "“Why?” asked a well-known man.", "Nothing!"], "cp1252"),
    "fr": (["« Où ça ? » dit-elle.", "L’été, peut-être, il préférait la fenêtre.", "Déjà !"], "cp1252"),
    "de": (["Am 3. Mai kam er z. B. heim.", "Die Straße war schöner.", "»Grüße!« rief sie."], "cp1252"),
    "ru": (["Все счастливые семьи похожи.", "Он жил в г. Москве.", "Ещё чай?"], "cp1251"),
    "el": (["Τι κάνεις σήμερα;", "Ο δρόμος ήταν μακρύς.", "Έφυγε!"], "cp1253"),
    "tr": (["İçin için ağladı.", "Işık yandı mı?", "Irmak ılıktı."], "cp1254"),
    "fa": (["من کتاب می\u200cخوانم.", "آیا می\u200cروی؟"], "utf-8"),
    "hi": (["वह घर गया।", "क्या ज़रूरत है?"], "utf-8"),
    "ko": (["나는 집에 간다.", "너도 가니?"], "euc-kr"),
    "zh": (["你去吗？", "他说：“我不去！”", "他们昨天晚上来了，又走了。"], "gb18030"),
    "ja": (["人々はコーヒーを飲んだ。", "「行くの？」と彼が言った。"], "shift_jis"),
}
UNSPACED = ("zh", "ja")
seeded = settings(derandomize=True, deadline=None, max_examples=40)
anything = st.lists(
    st.sampled_from([*"aZé1 .!?;«»\"'-[]\n\f\u00ad\u200b\u200c\u0301²Σıж中ー。፡", "-\n", "[1]", "\n\n"]),
    max_size=80,
).map("".join)


@st.composite
def prose(draw, languages=tuple(SENTENCES)):
    language = draw(st.sampled_from(languages))
    sentences = st.lists(st.sampled_from(SENTENCES[language][0]), min_size=1, max_size=12)
    space = "" if language in UNSPACED else " "
    return language, [space.join(found) for found in draw(st.lists(sentences, min_size=1, max_size=3))]


def measured(saved, language):
    text = clean(as_written(saved)).text
    counts = count_words([text])
    words = dict(zip(counts.terms, counts.matrix.toarray()[0], strict=True))
    return words, word_count(text), count_surface(normalise(text), language)


def without_spaces(text):
    return "".join(text.split())


@settings(seeded, max_examples=80)
@given(prose().map(lambda drawn: "\n\n".join(drawn[1])) | anything, st.integers(2, 20))
def test_chunks_joined_give_the_text_back(text, size):
    words = word_count(text)
    chunks = split_text(text, words, max(words // size, 1))
    rest = text
    for chunk in chunks:
        assert chunk.strip() or not words
        skipped, found, rest = rest.partition(chunk) if chunk else ("", "", rest)
        assert found == chunk and not skipped.strip()
    assert not rest.strip()


@seeded
@given(prose(), st.integers(3, 20))
def test_sentences_excerpts_and_passages_joined_give_the_text_back(drawn, size):
    language, text = drawn[0], "\n\n".join(drawn[1])
    plain = normalise(text)
    assert without_spaces("".join(split_sentences(plain, language))) == without_spaces(plain)
    excerpts = [excerpt(text, skipped, size) for skipped in range(0, word_count(text), size)]
    assert without_spaces("".join(excerpts)) == without_spaces(text)
    levelled, read = level(text), 0
    for start, passage in cut(levelled, size, least_tail=1e-9):
        assert start <= read and passage == excerpt(levelled, start, size)
        read = start + size
    assert read == word_count(levelled) or word_count(levelled) < size


@settings(seeded, max_examples=60)
@given(prose(), st.integers(15, 70), st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["NFC", "NFD"]))
def test_counts_do_not_depend_on_wrapping_or_unicode_form(drawn, width, newline, form):
    language, paragraphs = drawn
    wrapped = "\n\n".join(textwrap.fill(paragraph, width) for paragraph in paragraphs)
    saved = unicodedata.normalize(form, wrapped.replace("\n", newline))
    assert measured(saved, language) == measured("\n\n".join(paragraphs), language)


@seeded
@given(prose(("en", "fr", "de", "ru", "el", "tr")), st.randoms(use_true_random=True))
def test_counts_do_not_depend_on_hyphenation(drawn, random):
    language, text = drawn[0], " ".join(drawn[1])
    words = text.split(" ")
    for place, word in enumerate(words):
        if len(word) > 4 and word.isalpha() and random.random() < 0.5:
            at = random.randint(2, len(word) - 2)
            words[place] = f"{word[:at]}-\n{word[at:]}"
    assert measured(f"{text} {' '.join(words)}", language) == measured(f"{text} {text}", language)


@settings(seeded, max_examples=11)
@given(prose())
def test_counts_do_not_depend_on_the_encoding(tmp_path_factory, drawn):
    language, paragraphs = drawn
    sentences, legacy = SENTENCES[language]
    text, folder = "\n\n".join(paragraphs + sentences), tmp_path_factory.mktemp("encodings")
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32", legacy):
        (folder / f"A_{encoding}.txt").write_bytes(text.encode(encoding))
    for read in load_corpus(folder, options={"encoding": legacy}).table["text"]:
        assert measured(read, language) == measured(text, language)


@pytest.mark.parametrize("language", ["", "de"])
@settings(seeded, max_examples=60)
@given(text=anything)
def test_any_text_is_read_and_cleaning_adds_no_letter(language, text):
    cleaned = clean(text).text
    letters = iter(filter(str.isalpha, text))
    assert all(letter in letters for letter in filter(str.isalpha, cleaned))
    plain = normalise(cleaned)
    assert without_spaces("".join(split_sentences(plain, language))) == without_spaces(plain)
