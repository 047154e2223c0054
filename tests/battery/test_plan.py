import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from stylescope.plan import make_plan

from stylescope import InputError, load_corpus
from stylescope.corpus.design import Design
from stylescope.pipeline.config import STUDY_SETTINGS
from stylescope.runtime.log import Log
from support.writers import novels, table, with_imitations


def plan(corpus, *overrides):
    log = Log()
    return make_plan(corpus, Design(corpus.table, None, Log()), STUDY_SETTINGS.load(overrides), log), log


@pytest.fixture(scope="module")
def withheld():
    """The human texts are withheld, and every text has a vector."""
    corpus = load_corpus(with_imitations())
    texts = corpus.table["text"].where(corpus.table["generator"] != "", "")
    vectors = (
        np.random.default_rng(0).normal(size=(120, 8)) + 3 * np.eye(8)[pd.factorize(corpus.table["group"])[0]]
    )
    return replace(
        corpus, table=corpus.table.assign(text=texts), vectors={"given": vectors.astype(np.float32)}
    )


def test_a_skipped_default_is_a_note_and_a_skipped_request_a_warning():
    corpus = load_corpus(table(novels()[:4]))
    found, log = plan(corpus)
    assert (found.analyses, len(log.notes), log.warnings) == (
        ["purity", "sensitivity", "delta", "profile"],
        2,
        [],
    )
    found, log = plan(corpus, "analyses=[transfer]")
    assert (found.analyses, log.notes) == ([], [])
    assert "two human authors" in log.warnings[0]


def test_the_presets():
    corpus = load_corpus(with_imitations())
    assert plan(corpus, "study=icard2026")[0].analyses == ["purity", "sensitivity", "transfer"]
    found = plan(corpus, "study=mikros2025")[0]
    assert found.sets == ["tcr", "amnp", "embeddings", "lexicon"]
    assert (found.analyses, found.needs_dispersion) == (["profile", "delta", "attribution"], False)


def test_withheld_texts_skip_the_text_analyses_unless_they_are_named(withheld, study):
    assert plan(withheld)[0].analyses == ["purity", "sensitivity"]
    results = study(withheld, analyses=["attribution", "transfer"], attribution={"sets": None})
    assert set(results.tables["attribution"]["feature_set"]) == {"embedding:given"}
    assert results.tables["attribution_summary"]["accuracy"].min() > 0.85
    assert set(results.tables["scorecard"]["kind"]) == {"distance", "forest"}
    assert "withheld" in results.run["warnings"][0]


def test_a_set_that_needs_the_texts_runs_on_those_there_are(withheld, study):
    results = study(withheld, analyses=["attribution"])
    assert set(results.tables["attribution"]["group"]) == {"Ann_twin", "Ann_mimic"}
    assert any("Attribution leaves out 't0'" in warning for warning in results.run["warnings"])


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("attribution.sets=[amnpp]", "Did you mean 'amnp'"),
        ("attribution.sets=features", "--features"),
        ("attribution.folds=1", "from 2 to"),
        ("analyses=[detla]", "Did you mean 'delta'"),
        ("delta.measure=burows", "Did you mean 'burrows'"),
    ],
)
def test_bad_settings_are_refused(override, message):
    with pytest.raises(InputError, match=message):
        plan(load_corpus(table(novels(works=1))), override)


def test_the_default_lexicon_not_fitting_is_a_warning_only_when_named(study):
    results = study(
        table(novels(works=2)), analyses=["attribution"], attribution={"sets": ["lexicon"]}, language="fr"
    )
    assert "attribution" not in results.tables
    assert any("Empath" in warning for warning in results.run["warnings"])


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("analyses=['delta', 'profile']", "set(r.run['models']) == set() and r.run['fits'] == 0"),
        ("spaces=['full']", "set(r.tables['attribution']['feature_set']) == {'embedding:v', 'features'}"),
    ],
)
def test_no_model_or_pipeline_is_loaded_unless_it_is_needed(tmp_path, settings, expected):
    corpus = table(novels(works=2))
    corpus.to_csv(tmp_path / "texts.csv", index=False)
    pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), corpus["id"], list("abc")).to_csv(
        tmp_path / "n.csv"
    )
    given = "features='n.csv', vectors={'v': 'n.csv'}" if "spaces" in settings else ""
    script = f"""
import sys, stylescope
corpus = stylescope.load_corpus('texts.csv', {given})
quick = dict(language='en', backend='cpu', cache=None, attribution=dict(trees=5))
r = stylescope.run_study(corpus, {settings}, **quick)
assert {expected}
assert not {{'spacy', 'transformers'}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
