"""Typography must not decide."""

import pytest

from stylescope.text.levelling import level
from support.typography import STYLES, TEXT


def test_words_and_punctuation_stay():
    assert level(TEXT) == (
        "It's no use, said Mr. Gray, and he meant it. The well-known boys café is shut... Isn't it? "
        "She waited; nobody came (not one): the rain, at last, had stopped!"
    )


@pytest.mark.parametrize("style", STYLES)
def test_a_restyled_text_levels_to_the_same(style):
    assert (restyled := STYLES[style](TEXT)) != TEXT
    assert level(restyled) == level(TEXT) == level(level(restyled))


def test_french_dialogue_levels_to_the_same():
    quoted = "« Viens-tu ? » dit-elle à l’« ami » de cœur, qu’il aimait."
    assert level(quoted) == level("— Viens-tu? dit-elle à l'*ami* de coeur, qu'il aimait.")
    assert level(quoted) == "Viens-tu? dit-elle à l'ami de coeur, qu'il aimait."
