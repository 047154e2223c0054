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
