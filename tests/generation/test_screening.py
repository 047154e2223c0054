import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stylescope.corpus import chunk_corpus, load_corpus
from stylescope.generation import screening

STORY = (
    "The boat came in late. Nobody was on the quay, and the rain had put out the lamp.\n\n"
    "“I can’t write that story,” she said. He did not answer, and they walked up to the house."
)
FRENCH = (
    "Le bateau rentra tard. Il n’y avait personne sur le quai, et la pluie avait éteint la lampe du port."
)


def screen(reply, finish="stop", language="en", authors_text="", source="", copy_words=30):
    return screening.screen(
        reply, finish, language=language, authors_text=authors_text, source=source, copy_words=copy_words
    )


@pytest.mark.parametrize(
    "reply",
    [
        "{}",
        "Sure! Here's a short story in the style of Hemingway:\n\n{}",
        "Certainly. Here is the passage, retold.\n\n---\n\n{}\n\n---\n\nLet me know if you want changes.",
        "Here is the rewritten version: {}",
        "Of course!\n\n**The Late Boat**\n\n{}\n\n(Word count: 37)",
        "# The Late Boat\r\n\r\n{}\n\nI hope you enjoy it!",
        "Title: The Late Boat\n{}",
        "Here is an original story inspired by Mary Shelley.\n\n{}",
        "Here's a story about the sea.\n\n{}",
        "Here's my take on it:\n{}",
        "Certainly! Let me tell you a story about a boat.\n\n{}",
        "Sure, I can do that!\n\n{}",
        "Sure, here it is: {}",
        "Certainly!\n\n{}",
        "<think>They want a story.\nShort.</think>\n```text\n{}\n```",
        "<passage>\n{}\n</passage>",
        "<<sample>\n{}",
        "Bien sûr ! Voici le texte réécrit à la manière de Proust :\n\n{}\n\nN’hésitez pas à me le dire.",
    ],
)
def test_chatter_around_a_text_is_removed(reply):
    assert screen(reply.format(STORY)) == (STORY, [])


@pytest.mark.parametrize(
    "opening",
    [
        "Here is the house where I was born: two rooms and a well.",
        "Of course it rained.",
        "Of course, here is where it all began.",
        "Here is the letter my father wrote, in his own words, before he sailed.",
        "Here is the story of how I lost my leg.",
        "Voici le village où commence cette histoire : trois maisons et un puits.",
        "I cannot continue my narrative without a word about the house.",
        "I'm sorry, but I cannot forget that night.",
        "Of course, I would love to go home.",
        "Sure, he had money.",
        "I can't sleep when the wind is in the east.",
        "I will not do what my father did.",
        "“I’m sorry, but I can’t help you with that,” said the clerk.",
        "Voici la maison : deux pièces et un puits.",
    ],
)
def test_fiction_that_sounds_like_a_chatbot_stays_whole(opening):
    assert screen(text := f"{opening}\n\n{STORY}") == (text, [])


@pytest.mark.parametrize(
    "reply",
    [
        "I'm sorry, but I can't assist with that.",
        "Sorry, I can’t do that.",
        "I'm sorry, but I'm not able to do that.",
        "I apologize, but I do not feel comfortable with this.",
        "Désolé, je ne peux pas faire cela.",
        "I cannot write in the exact style of Ernest Hemingway, but I can offer something similar.",
        "I’m unable to reproduce copyrighted text. Would you like a summary instead?",
        "As an AI language model, I have no memories of the war.",
        "Je suis désolé, mais je ne peux pas imiter le style de cet auteur.",
        "Désolé, je ne peux pas vous aider.",
    ],
)
def test_a_refusal_in_prose_is_found(reply):
    assert screen(reply)[1][0] == "refusal"


@pytest.mark.parametrize("reply", ["", " \n", "...", "Sure! Here is the story:", "<think>Hm, a story."])
def test_a_reply_without_a_text_is_empty(reply):
    assert screen(reply)[1] == ["empty"]


@pytest.mark.parametrize(
    ("finish", "faults"),
    [
        ("STOP", []),
        ("length", ["cut_off"]),
        ("model_length", ["cut_off"]),
        ("tool_calls", ["cut_off"]),
        ("content_filter", ["refusal"]),
        ("content_filter: RECITATION", ["copied"]),
    ],
)
def test_finish_reasons(finish, faults):
    assert screen(STORY, finish) == (STORY, faults)


def test_marks_of_emphasis_go_and_other_asterisks_stay():
    text = "The *Marie* came in **late**, ***very*** late, with Mr. B*** and 2 * 3 * 4 men."
    assert screening.clean(text) == "The Marie came in late, very late, with Mr. B*** and 2 * 3 * 4 men."


def test_a_cut_off_text_ends_with_its_last_whole_sentence():
    assert screen(f"{STORY} Then Mr. Grey ca", "length") == (STORY, ["cut_off"])


def test_the_wrong_language_is_found():
    assert [screen(text, language="fr")[1] for text in (FRENCH, STORY)] == [[], ["language"]]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(*[st.lists(st.sampled_from(["a", "an"]), max_size=14)] * 2, st.integers(4, 7))
def test_copies_are_those_that_a_plain_search_finds(text, book, length):
    def runs(words):
        return {tuple(words[start : start + length]) for start in range(len(words) - length + 1)}

    faults = screen(", ".join(text).upper(), authors_text="\n".join(book), copy_words=length)[1]
    assert ("copied" in faults) == bool(runs(text) & runs(book))


def test_a_rewrite_may_keep_a_sentence_but_not_all():
    assert screen(STORY.replace("late", "early"), source=STORY)[1] == []
    assert screen(f"Here is the new version:\n{STORY}", source=STORY)[1] == ["copied"]


def spoilt(table, language):
    """The ids of sound texts that would be set aside, or lose a word."""
    results = ((row, screen(row.text, language=language)) for row in table.itertuples())
    return [
        row.id
        for row, (text, faults) in results
        if faults or re.findall(r"\w+", text) != re.findall(r"\w+", row.text)
    ]


def test_the_bundled_texts_pass(sample):
    assert spoilt(sample, "en") == []


@pytest.mark.parametrize(("name", "language"), [("novels-en", "en"), ("novels-fr", "fr")])
@pytest.mark.slow
def test_passages_of_real_novels_pass(data, name, language):
    table = chunk_corpus(load_corpus(data / name), 300).table
    assert len(table) > 500
    assert spoilt(table, language) == []
