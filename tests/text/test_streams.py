import numpy as np

from stylescope.text.streams import token_stream
from stylescope.text.words import tokens_in_order, word_count

TEXTS = ["Well, l'an... (so) well.", "", "他来了。 Yes", "so so"]


def test_the_stream_has_each_texts_tokens_and_words():
    stream = token_stream(TEXTS, "fr")
    for number, text in enumerate(TEXTS):
        assert list(stream.terms[stream.codes[stream.texts == number]]) == tokens_in_order(text, "fr")
    assert list(stream.lengths) == list(map(word_count, TEXTS))
    assert list(stream.places[stream.texts == 0]) == [0, 0, 1, 1, 1, 2, 2, 2, 3, 3]


def test_texts_can_be_taken_from_it():
    taken = token_stream(TEXTS, "fr").take(np.array([False, True, False, True]))
    assert (list(taken.terms[taken.codes]), list(taken.texts), list(taken.lengths)) == (
        ["so", "so"],
        [1, 1],
        [0, 2],
    )
