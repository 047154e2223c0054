import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stylescope.text.normalising import normalise
from stylescope.text.sentences import split_sentences
from stylescope.text.words import split_tokens

prose = st.lists(
    st.sampled_from([*"aZé9 .!?…«»\"'’—-,\n\r\u00a0\u0301ж中。", "Mr. ", "\n\n", ". "]) | st.characters()
).map("".join)


@pytest.mark.parametrize(
    "sentences",
    [
        ["« Viens ! » dit-il.", "« Où ça ? »", "Il ne répondit pas."],
        ["«Viens!» dit-il.", "— Non ! cria-t-elle.", "— Si."],
        ["« Déjà ? », fit M. Swann.", "Mme Verdurin se tut."],
        ['"Why?" she asked.', '"Because."', "He left (at last!) and so did I.", "Nobody followed."],
        ["Mr. J. R. Hale paid 3.50 for eggs, ham, etc. at 9 a.m. today.", "Dr. Lee said no.", "We left."],
        ["Well... perhaps.", "Or not...", "Who knows?!", "I don't.", "Nor do you."],
        ["no capitals here.", "none at all."],
        ["»Komm!« rief er.", "»Nein.«", "Sie blieb."],
        ["Он ушёл.", "Она осталась!"],
        ["وہ چلا گیا۔", "Նա գնաց։", "እሱ ሄደ።", "End."],
    ],
)
def test_sentences_are_found(sentences):
    assert list(split_sentences(" ".join(sentences))) == sentences


@pytest.mark.parametrize(
    ("languages", "text"),
    [
        (["zh", ""], "你去吗？|我不去！|他来了。"),
        (["zh", ""], "他说：“好！”|我花了3.5元……你呢？|OK！|走吧。"),
        (["ja", ""], "「行くの？」と彼は言った。|行かない！|そうか．|はい｡"),
        (["ko", ""], '"가니?" 하고 물었다. |아니다.'),
        (["de", ""], "Am 3. Mai kam er z. B. heim."),
        (["de", ""], "Im 19. Jahrhundert kam sie zum 2. Mal, d. h. zu spät. |Es war 1914. |Krieg kam."),
        (["de"], "Er war 33. |Peter sah Karl IV. von Böhmen, vgl. Abb. 3 usw. |Dann ging er ggf. heim."),
        (["el", ""], "Τι κάνεις; |Ο κ. Παπάς ήρθε π.χ. χθες· έφυγε. |«Πού;» ρώτησε."),
        (["ru", ""], "В 1812 г. он жил на ул. Ленина, т. е. в центре. |А. С. Пушкин пел и т. д. |Он ушёл."),
        (["ru"], "Это я. |Иван там. |— Иди! — сказал он."),
        (["es"], "El Sr. Gil y la Dra. Ruiz viven en EE. UU. desde 1990. |¿Sí? |Dijo que no. |Vino D. Juan."),
        (["it"], "Il sig. Rossi e il dott. Bianchi vanno a casa. |Maria va al mare. |Paolo no."),
        (["pl"], "Prof. Nowak zna m.in. Jana z ul. Długiej. |Tak."),
        (["tr"], "Doç. Can 2. Dünya Savaşı dedi. |Yaşı 33. |Bu doğru."),
        (["fi"], "Hän tuli 3. toukokuuta esim. Turusta. |Joo."),
        (["hi", ""], "वह गया। |डॉ. शर्मा आए॥ |ठीक है?"),
        (["ar", ""], "هل ذهبت؟ |نعم، ذهبت. |د. أحمد هنا."),
        (["hy", ""], "Նա գնաց։ |Ես եկա: |Ինչո՞ւ ոչ։"),
        (["am", ""], "እሱ፡ሄደ።|እሷ መጣች፧ |አዎ፡፡ |ሄደ።"),
        (["bo", ""], "ང་འགྲོ། |ཁོ་ཡོང་། །|ཡིན།"),
        (["my", ""], "သူ သွားသည်။ |ငါ လာသည်။"),
        (["ka", ""], "მოდიხარ? |არა! |კარგი."),
        (["en", ""], "'Mr. Gray is here,' I said; I am 3. |It is John's. |See fig. 2 at x.org!"),
    ],
)
def test_sentences_follow_the_script_and_the_language(languages, text):
    expected = [normalise(sentence) for sentence in text.split("|")]
    for language in languages:
        assert list(split_sentences(normalise(text.replace("|", "")), language)) == expected


def test_a_chinese_name_changes_nothing_in_the_lines_around_it():
    text = normalise("“Go.”\n“Where?”\nHe sailed.\n東京 was far.")
    assert list(split_sentences(text)) == ['"Go."', '"Where?"', "He sailed.", "東京 was far."]


def test_a_blank_line_ends_a_sentence_and_a_wrapped_line_does_not():
    text = normalise("Chapter One\r\n \r\nIt was a long\r\nway home.\r\n")
    assert list(split_sentences(text)) == ["Chapter One", "It was a long way home."]


@settings(derandomize=True, deadline=None)
@given(prose, st.sampled_from(["en", "fr"]))
def test_splitting_loses_nothing_but_spaces(text, language):
    text = normalise(text)
    sentences = list(split_sentences(text))
    assert "".join("".join(sentences).split()) == "".join(text.split())
    words = [word for sentence in sentences for word in split_tokens(sentence, language)[0]]
    assert [*filter(str.isalpha, "".join(words))] == [*filter(str.isalpha, text)]
