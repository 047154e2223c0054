"""Which analyses run, and what is refused or loaded before they do."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from stylescope import InputError, load_corpus, run_study
from stylescope.pipeline import run as pipeline
from stylescope.pipeline.config import STUDY_SETTINGS
from stylescope.pipeline.registry import STUDY
from stylescope.runtime.resources import Resources
from stylescope.workspace import Workspace
from stylescope_kernels.backend import Backend
from support import standin
from support.corpora import planted_corpus, rewriting_table
from support.studies import study_texts
from support.writers import novels, table, with_imitations


@pytest.fixture
def plan(monkeypatch):
    """Gives the workspace of a study whose analyses are chosen, checked and prepared, but compute nothing."""
    monkeypatch.setattr(pipeline, "STUDY", [replace(found, run=lambda work, earlier: {}) for found in STUDY])

    def prepare(corpus, *overrides):
        corpus = replace(corpus, language="en", notes=(), warnings=())
        work = Workspace(
            corpus, STUDY_SETTINGS.load(["chunk_words=null", *overrides]), Backend(), Resources()
        )
        return pipeline.run_analyses(work).run, work

    return prepare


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


def test_a_skipped_default_is_a_note_and_a_skipped_request_a_warning(plan):
    corpus = load_corpus(table(novels()[:4]))
    run, _ = plan(corpus)
    assert run["analyses"] == ["profile", "delta"]
    assert [note.partition(":")[0] for note in run["notes"] if "skipped" in note] == [
        "Zeta was skipped",
        "Attribution was skipped",
        "Transfer was skipped",
        "Style was skipped",
    ]
    # Whoever gives one group alone has to hear that the study's chief tables are missing.
    assert [text.partition(":")[0] for text in run["warnings"]] == [
        "Purity was skipped",
        "Sensitivity was skipped",
    ]
    run, _ = plan(corpus, "analyses=[transfer]")
    assert (run["analyses"], run["notes"]) == ([], [])
    assert "two human authors" in run["warnings"][0]


def test_the_presets(plan):
    corpus = load_corpus(with_imitations())
    run, _ = plan(corpus, "study=icard2026", "reference=Bob")
    assert set(run["analyses"]) == {"purity", "sensitivity", "transfer"}
    run, work = plan(corpus, "study=mikros2025")
    assert work.features.set_names == ["tcr", "amnp", "embeddings", "lexicon"]
    assert (run["analyses"], run["spaces"]) == (["profile", "delta", "attribution"], [])


def test_withheld_texts_skip_the_text_analyses(withheld, plan):
    with_features = replace(withheld, features=pd.DataFrame({"pace": range(120)}))
    assert plan(with_features)[0]["analyses"] == ["purity", "sensitivity", "style"]


def test_text_analyses_that_are_named_run_on_what_is_not_withheld(withheld):
    results = study_texts(withheld, analyses=["attribution", "transfer"], attribution={"sets": None})
    assert set(results.tables["attribution"]["feature_set"]) == {"embedding:given"}
    assert results.tables["attribution_summary"]["accuracy"].min() > 0.85
    assert set(results.tables["scorecard"]["kind"]) == {"distance", "forest"}
    assert "withheld" in results.run["warnings"][0]


def test_a_set_that_needs_the_texts_runs_on_those_there_are(withheld):
    results = study_texts(withheld, analyses=["attribution"])
    assert set(results.tables["attribution"]["group"]) == {"Ann_twin", "Ann_mimic"}
    assert any("Attribution leaves out 't0'" in warning for warning in results.run["warnings"])


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("attribution.sets=[amnpp]", "Did you mean 'amnp'"),
        ("attribution.sets=features", "--features"),
        ("attribution.folds=1", "attribution.folds=1"),
        ("analyses=[detla]", "Did you mean 'delta'"),
        ("delta.measure=burows", "Did you mean 'burrows'"),
    ],
)
def test_bad_settings_are_refused(plan, override, message):
    with pytest.raises(InputError, match=message):
        plan(load_corpus(table(novels(works=1))), override)


@pytest.mark.parametrize(
    ("table", "missing", "reason"),
    [
        (rewriting_table(n=4, llms=[]), "map", "umap.neighbors=15"),
        (rewriting_table(n=20, authors=[]), "purity", "at least two classes"),
        (rewriting_table(n=20, authors=[]), "sensitivity", "another author"),
        (rewriting_table(n=1, authors=[]), "sensitivity", "another author"),
        (rewriting_table(n=3, authors=[f"A{i}" for i in range(30)], llms=[]), "sensitivity", "reference="),
    ],
)
def test_what_cannot_be_computed_is_skipped_with_the_reason(table, missing, reason):
    results = run_study(planted_corpus(table), seeds=1)
    assert missing not in results.tables
    assert any(reason in warning for warning in results.run["warnings"])
    assert np.isfinite(results.tables["dispersion"]["distance"]).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"models": ["letters", "no such model!"]}, "no such model!"),
        ({"delta": {"wordlist": "absent.txt"}}, "delta.wordlist=absent.txt"),
        ({"delta": {"frequencies": "absent.txt"}}, "delta.frequencies=absent.txt"),
        ({"lexicon": "absent.dic"}, "absent.dic"),
        ({"features": "Entropie"}, "Did you mean 'Entropy'"),
    ],
)
def test_a_bad_name_or_file_is_refused_before_anything_is_embedded(settings, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("stylescope.workspace.vectors.embed_texts", lambda *_, **__: pytest.fail("Embedded."))
    usual = {
        "models": standin.make_model(tmp_path / "letters"),
        "attribution": {"sets": ["embeddings", "lexicon"]},
    }
    with pytest.raises(InputError, match=message):
        study_texts(table(novels(works=2, texts=3)), analyses=None, **usual | settings)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("analyses=['delta', 'profile']", "set(r.run['models']) == set() and r.run['fits'] == 0"),
        ("spaces=['full']", "set(r.tables['attribution']['feature_set']) == {'embedding:v', 'features'}"),
    ],
)
def test_no_model_pipeline_or_plotting_library_is_loaded_unless_it_is_needed(tmp_path, settings, expected):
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
assert not {{'spacy', 'transformers', 'matplotlib'}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
