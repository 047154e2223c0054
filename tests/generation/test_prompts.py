"""Which calls are made, and what each prompt holds."""

import re
from pathlib import Path

import pytest

from stylescope.corpus import load_corpus
from stylescope.generation.templates import PLACEHOLDERS, load_template
from stylescope.runtime.log import Log


def days(prompt):
    """The sentences of the corpus that a prompt quotes whole."""
    return [(title, int(day)) for day, title in re.findall(r"On day (\d+) of (\w+) we[^.]+\.", prompt)]


def test_the_three_prompts_on_themes_are_the_default(generate, records):
    generate("prompt=null", "authors=[Ann=Ann Radcliffe,Bo]", "words=321")
    made = {(record["group"], record["theme"]): record["prompt"] for record in records()}
    groups = ["served_plain", *(f"{a}_served_{p}" for a in ("Ann", "Bo") for p in ("imitate", "in_context"))]
    assert set(made) == {(group, theme) for group in groups for theme in ("war", "the sea")}
    for (group, theme), prompt in made.items():
        assert theme in prompt and "321 words" in prompt
        assert ("Ann Radcliffe" in prompt) == (group == "Ann_served_imitate")
        assert bool(days(prompt)) == group.endswith("in_context")


def test_an_excerpt_is_whole_sentences_from_the_middle_of_the_longest_work(generate, api):
    generate("prompt=in_context", "authors=Ann", "excerpt_words=100")
    assert days(api.prompts[0]) == [("Long", day) for day in range(25, 35)]


def test_an_excerpt_has_15000_words_or_as_many_as_fit(generate, records):
    Path("books/Bo_Only.txt").write_text("We walked home and it rained on the long road. " * 4000)
    generate("prompt=in_context", "authors=Bo")
    fitted = generate("prompt=in_context", "authors=Bo", "generator.context_tokens=9000", "generator.name=b")
    whole, _, cut, _ = records()
    assert (whole["excerpt_words"], whole["prompt"].count("We walked")) == (15_000, 1500)
    assert 1000 < len(cut["prompt"].split()) < 9000 - cut["max_tokens"]
    assert "Excerpts are cut" in fitted.err


def test_a_copy_of_the_excerpt_is_set_aside(generate, api, records):
    api.rule = lambda request: api.says("It was late. " + " ".join(request.prompt.split()[11:51]))
    generate("prompt=in_context")
    assert [record["faults"] for record in records()] == [["copied"]] * 4


def test_each_reference_text_of_the_sample_is_rewritten_for_each_author(generate, api, sample):
    assert generate("prompt=null", "themes=null", corpus=None).status == 0
    table = load_corpus("out").table.set_index("id")
    new = table[table["generator"] == "served"]
    assert dict(new["author"].value_counts()) == {"Ornate": 16, "Laconic": 16, "Chatty": 16}
    assert len(table) == len(sample) + 48
    prompts = {api.story(prompt): prompt for prompt in api.prompts}
    for row in new.itertuples():
        assert table.loc[row.source, "text"] in prompts[row.text] and row.author in prompts[row.text]
    assert "model-written" in load_corpus("out").description


def test_a_long_reference_is_rewritten_a_passage_at_a_time(generate):
    Path("books/Ref_Novel.txt").write_text(" ".join(f"It was hour {n} of the trip." for n in range(600)))
    generate("prompt=rewrite", "themes=null", "reference=Ref", "authors=Bo", "chunk_words=1000")
    table = load_corpus("out").table
    passages = table.loc[table["group"] == "Ref", "id"]
    assert len(passages) == 4
    assert sorted(table.loc[table["generator"] != "", "source"]) == sorted(passages)


@pytest.mark.parametrize("name", ["rewrite", "plain", "imitate", "in_context"])
def test_the_french_and_english_templates_ask_for_the_same_calls(name):
    english, french = (load_template(name, language, None, Log()) for language in ("en", "fr"))
    assert "en français" in french.text
    assert [key for key in PLACEHOLDERS if english.uses(key) != french.uses(key)] == ["language"]


def test_another_language_is_asked_for_by_name(generate, api):
    generate("language=de")
    assert "in German prose" in api.prompts[0]


def test_what_users_write_stays_text(generate, api):
    odd = "=SUM(A1) {author} {{x}} ${x} \\1 <script>"
    Path("themes.txt").write_text(odd)
    Path("books/Bo_Only.txt").write_text("He wrote {theme} and ${oc.env:HOME}.")
    Path("Données (2), mine.txt").write_text('{theme}|{excerpt}|{{x}} ${x} {"a": 1} {% x %}')
    assert generate("prompt=Données (2), mine.txt", "authors=Bo").status == 0
    assert api.prompts == [odd + '|He wrote {theme} and ${oc.env:HOME}.|{{x}} ${x} {"a": 1} {% x %}']
    assert ",=SUM" not in Path("out/metadata.csv").read_text()
    assert odd in set(load_corpus("out").table["work"])


def test_a_template_in_the_users_folder_replaces_ours(generate, api):
    Path("mine/prompt").mkdir(parents=True)
    Path("mine/prompt/plain.yaml").write_text("no: Skriv om {theme}.\n")
    generate("prompt=plain", "language=no", "--config-dir", "mine")
    assert api.prompts == ["Skriv om war.", "Skriv om the sea."]


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("en: Write of {teme}.", "Did you mean 'theme'"),
        ("fr: Écrivez.", "no prompt for the language 'en'"),
        ("en: Its theme: {theme}", "not YAML"),
        ("Write a story.", "each language a prompt"),
        ("english: Write.", "no key 'english'"),
        ("excerpt_words: many\nen: Write.", "whole number"),
    ],
)
def test_a_faulty_template_is_explained(generate, template, message):
    Path("mine.yaml").write_text(template)
    done = generate("prompt=mine.yaml")
    assert (done.status, message in done.err) == (2, True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["prompt=imitat"], "Did you mean 'imitate'"),
        (["authors=Anne"], "Did you mean 'Ann'"),
        (["prompt=rewrite"], "reference="),
        (["themes=absent.csv"], "absent.csv"),
        (["keep=empty"], "keep=empty"),
        (["generator.modl=x"], "generator.model"),
        (["generator.context_tokens=100"], "do not fit"),
        (["generator.extra={stream:true}"], "generator.extra"),
        (["repeats=10000", "themes=many.txt"], "100,000 calls"),
        (["--out", "books/more"], "lies in the corpus"),
        (["--out", "themes.txt"], "themes.txt"),
    ],
)
def test_bad_input_ends_with_a_message_before_any_call(generate, api, words, message):
    Path("many.txt").write_text("\n".join("abcdefghijk"))
    done = generate(*words)
    assert (done.status, api.requests) == (2, [])
    assert message in done.err.partition("Error: ")[2]


def test_a_dry_run_counts_what_a_run_then_asks_for(generate, api):
    dry = generate("prompt=null", "words=100", "--dry-run")
    assert (dry.status, api.requests, Path("out").exists()) == (0, [], False)
    calls, tokens_in, tokens_out = re.search(r"(\d+) calls .* ([\d,]+) tokens in and (\S+)", dry.out).groups()
    assert generate("prompt=null", "words=100").out.startswith(dry.out)
    assert int(calls) == len(api.requests) == 10
    assert 1 < int(tokens_in.replace(",", "")) / len(" ".join(api.prompts).split()) < 2.5
    assert tokens_out == "1,500"
