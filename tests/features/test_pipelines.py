import hashlib
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest
from pandas.testing import assert_frame_equal

from stylescope.features import FAMILIES, pipelines

TEXT = "Mary Smith drove to London. It was a long way."
WHEEL = "en_core_web_sm-3.8.0/en_core_web_sm-3.8.0-py3-none-any.whl"


@pytest.fixture
def uninstall(monkeypatch):
    return lambda: monkeypatch.setattr(pipelines, "find_spec", lambda name: None)


def publish(releases, name, files):
    """Lay out a wheel as spaCy's releases do, and give its hash."""
    wheel = releases.folder / WHEEL.replace("en_core_web_sm", name)
    wheel.parent.mkdir(parents=True)
    with ZipFile(wheel, "w") as archive:
        for path, content in files.items():
            archive.writestr(f"{name}/{name}-3.8.0/{path}", content)
    return hashlib.sha256(wheel.read_bytes()).hexdigest()


def test_a_missing_pipeline_is_fetched_once(features, installed, uninstall, releases, log, monkeypatch):
    folder = installed("en")
    expected = features([TEXT], names=FAMILIES)
    files = {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    monkeypatch.setitem(pipelines.SHA256, "en_core_web_sm", publish(releases, "en_core_web_sm", files))
    uninstall()
    for _ in range(2):
        assert_frame_equal(features([TEXT], names=FAMILIES), expected)
    assert releases.requests == [f"/{WHEEL}"]
    assert not log.warnings


@pytest.mark.parametrize(
    ("fault", "cause"), [("absent", "404"), ("altered", "SHA256"), ("silent", "timed out")]
)
def test_a_failed_fetch_costs_only_tag_and_ner(
    features, uninstall, releases, log, tmp_path, monkeypatch, fault, cause
):
    uninstall()
    if fault == "altered":
        publish(releases, "en_core_web_sm", {"meta.json": "{}"})
    if fault == "silent":
        releases.answering.clear()
        monkeypatch.setattr(pipelines, "TIMEOUT_SECONDS", 0.1)
    assert_frame_equal(features([TEXT], names=FAMILIES), features([TEXT]))
    (warning,) = log.warnings
    for part in ("without TAG and NER", cause, "python -m spacy download en_core_web_sm"):
        assert part in warning
    assert len(releases.requests) == 1
    assert not list((tmp_path / "got" / "spacy").iterdir())


def test_fetching_can_be_turned_off(features, uninstall, log, monkeypatch):
    uninstall()
    monkeypatch.setenv("STYLESCOPE_SPACY_URL", "off")
    assert list(features([TEXT], names=["NER"])) == ["words"]
    assert "STYLESCOPE_SPACY_URL is off" in log.warnings[0]


def test_other_families_do_not_depend_on_the_pipeline(features, installed):
    installed("en")
    without = features([TEXT])
    assert_frame_equal(features([TEXT], names=FAMILIES)[without.columns], without)


def test_nothing_is_fetched_when_no_feature_needs_it(features, uninstall, releases, log):
    uninstall()
    features([TEXT])
    assert not releases.requests
    assert not log.warnings


def test_no_languages_pipeline_is_taken_on_trust(uninstall, releases, log, tmp_path):
    uninstall()
    assert len(pipelines.PIPELINES) == 24
    for language, name in pipelines.PIPELINES.items():
        publish(releases, name, {"meta.json": "{}"})
        with pytest.raises(pipelines.PipelineUnavailable, match=f"SHA256.*spacy download {name}"):
            pipelines.pipeline_folder(language, tmp_path, log)
    assert not list((tmp_path / "spacy").iterdir())


@pytest.fixture
def empty_german(uninstall, releases, monkeypatch):
    uninstall()
    known = publish(releases, "de_core_news_sm", {"meta.json": "{}"})
    monkeypatch.setitem(pipelines.SHA256, "de_core_news_sm", known)


def test_another_language_is_fetched_and_a_damaged_pipeline_is_named(features, empty_german, log):
    assert list(features(["Er ging."], "de", ["NER"])) == ["words"]
    assert "de_core_news_sm-3.8.0' cannot be loaded" in log.warnings[0]


def test_a_fetched_pipeline_that_has_changed_is_fetched_again(
    uninstall, releases, log, tmp_path, monkeypatch
):
    uninstall()
    checksum = publish(releases, "de_core_news_sm", {"tagger/model": "weights"})
    monkeypatch.setitem(pipelines.SHA256, "de_core_news_sm", checksum)
    weights = pipelines.pipeline_folder("de", tmp_path, log) / "tagger/model"
    weights.write_bytes(b"we\0\0\0ts")
    for _ in range(2):
        pipelines.pipeline_folder("de", tmp_path, log)
    assert (weights.read_text(), len(releases.requests)) == ("weights", 2)


def test_losing_a_race_to_fetch_is_no_failure(empty_german, log, tmp_path, monkeypatch):
    rename = Path.rename
    monkeypatch.setattr(Path, "rename", lambda old, new: rename(old, shutil.copytree(old, new)))
    assert (pipelines.pipeline_folder("de", tmp_path, log) / "meta.json").is_file()


def test_a_language_without_a_pipeline_keeps_the_other_families(features, releases, log):
    table = features(["Gallia est omnis divisa in partes tres."], "la", FAMILIES)
    assert [family for family in FAMILIES if family in table] == ["Structural", "Entropy", "Letters"]
    assert "no trained pipeline for language 'la'" in log.warnings[0]
    assert not releases.requests
