import unicodedata

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stylescope.features import FAMILIES, MEASURES, SharedParse, pipelines
from stylescope.features.sets import MEANINGS, SHARES
from stylescope.features.sets.meanings import GRAMMAR, READABILITY
from stylescope.runtime.cache import Cache

SYLLABIC = {column for column in MEANINGS if "syllables" in column}


def empty(table):
    return set(table.columns[table.isna().any()])


def test_english_prose_has_every_measure_and_no_warning(tcr, installed, sample, log):
    installed("en")
    table = tcr(["\n\n".join(sample[:3])])
    assert list(table) == list(MEANINGS)
    assert np.isfinite(table.to_numpy()).all()
    assert log.warnings == []
    assert MEANINGS.keys().isdisjoint(MEASURES)


def test_the_shares_are_the_measures_that_are_explained_as_shares():
    assert {column for column, meaning in MEANINGS.items() if meaning.startswith("share of")} == SHARES


def test_without_a_pipeline_the_rest_still_comes(tcr, no_pipeline, sample, log):
    assert empty(tcr(["\n\n".join(sample)])) == set(GRAMMAR)
    (warning,) = log.warnings
    assert "coherence, syntax and parts of speech" in warning
    assert "python -m spacy download en_core_web_sm" in warning


def test_cached_measures_are_the_computed_ones(tcr, no_pipeline, sample, log, tmp_path):
    texts, cache = [sample[0], "Too short.", "", sample[0]], Cache(tmp_path)
    for language in ("en", "fr"):
        fresh, said = tcr(texts, language), list(log.warnings)
        for _ in range(2):
            assert tcr(texts, language, cache).equals(fresh)
        assert log.warnings == said
    assert cache.usage()["measures"][0] == 6


def test_a_missing_pipeline_is_sought_once_in_a_run(tcr, features, monkeypatch, releases):
    monkeypatch.setattr(pipelines, "installed_folder", lambda name: None)
    shared = SharedParse(FAMILIES, tcr=True)
    features(["A text."], names=FAMILIES, shared=shared)
    tcr(["A text."], shared=shared)
    assert len(releases.requests) == 1


@pytest.mark.parametrize(
    ("language", "sentence", "unfit", "cause"),
    [
        ("fr", "Le petit chat dort. ", READABILITY.keys() - {"flesch_reading_ease"}, "not fitted to 'fr'"),
        (
            "de",
            "Die kleine Katze schläft. ",
            READABILITY.keys() - {"flesch_reading_ease"},
            "not fitted to 'de'",
        ),
        ("ru", "Маленькая кошка спит дома. ", READABILITY.keys() | SYLLABIC, "syllables are counted only in"),
        ("zh", "小猫在家里睡觉。", MEANINGS.keys(), "without spaces"),
    ],
)
def test_what_does_not_fit_a_language_is_empty(tcr, no_pipeline, log, language, sentence, unfit, cause):
    assert empty(tcr([sentence * 40], language)) == unfit | GRAMMAR.keys()
    (warning,) = log.warnings
    assert cause in warning
    assert any("as refitted" in note for note in log.notes) == (language in ("fr", "de"))


def test_short_and_wordless_texts_are_named_in_one_warning(tcr, installed, sample, log):
    installed("en")
    table = tcr(["", "\n\n".join(sample[:3]), "Hello.", "* * *"])
    assert table.isna().all(axis="columns").tolist() == [True, False, False, True]
    assert table.iloc[1].notna().all()
    assert table.iloc[2].filter(regex="_sd|ttr|coherence|flesch").isna().all()
    assert table["word_syllables_mean"][2] == 2
    (warning,) = log.warnings
    assert "2 texts with no words ('text0', 'text3'): all measures" in warning
    assert "1 text with under 100 words ('text2'): readability" in warning


def test_typography_changes_nothing(tcr, installed):
    installed("en")
    text = "She can't find the café. \"It's far...\" he said.\n\nThey went on. " * 10
    typeset = text.replace("'", "’").replace("...", "…").replace("find ", "find\n").replace("\n", "\r\n")
    table = tcr([text, unicodedata.normalize("NFD", typeset)])
    assert table.iloc[0].equals(table.iloc[1])


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(), st.sampled_from(["en", "fr", "de"]), st.sampled_from([1, 120]))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_text_gives_numbers_or_a_reason(tcr, no_pipeline, log, text, language, times):
    table = tcr([f"{text} " * times], language).drop(columns=list(GRAMMAR))
    assert not np.isinf(table.to_numpy()).any()
    expected = set() if language == "en" else READABILITY.keys() - {"flesch_reading_ease"}
    assert ("'text0'" in log.warnings[-1]) == (empty(table) != expected)
