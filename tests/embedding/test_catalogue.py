import pytest
import yaml

from stylescope import run_study
from stylescope.embedding import default_models, embed_texts, model_name
from stylescope.embedding.catalogue import find_models
from stylescope.runtime.errors import InputError
from stylescope.runtime.paths import packaged_conf
from stylescope.runtime.resources import Resources


def test_every_packaged_entry_is_valid_and_named_after_its_id():
    names = [file.stem for file in packaged_conf().glob("model/*.yaml")]
    entries = find_models(names, None)
    assert {"styledistance", "Style-Embedding", "multilingual-style-representation"} < set(entries)
    for name, entry in entries.items():
        assert model_name(entry.id).startswith(name.removesuffix("-input") if entry.layers == 0 else name)


def test_the_papers_models_are_entries(data):
    names = [line.split(",")[0] for line in (data / "stylogen-expected/purity.csv").read_text().split()[1:]]
    entries = find_models(names, None)
    assert len(entries) == 13
    assert sorted(entry.vendor for entry in entries.values() if entry.hosted) == [
        "google",
        "mistral",
        "openai",
        "voyage",
    ]


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("language", ["en", "fr", "el"])
def test_default_models_are_local_and_suit_the_language(language, device):
    entries = find_models(default_models(language, device), None)
    assert len(entries) >= 2 and not any(entry.hosted for entry in entries.values())
    assert language == "en" or all("multilingual" in name or "xlm" in name for name in entries)


def test_ids_and_folders_need_no_entry(tmp_path):
    folder = tmp_path / "Modèle (2), final"
    folder.mkdir()
    entries = find_models(["someone/model-1.5", f"{folder}/", "FacebookAI/xlm-roberta-large"], None)
    assert list(entries) == ["model-1.5", "Modèle (2), final", "xlm-roberta-large"]
    assert "bfloat16" not in entries["xlm-roberta-large"].precisions


def test_a_users_entry_replaces_a_packaged_one_and_stays_text(tmp_path, entry):
    entry("e5-base-v2", id="intfloat/e5-base-v2", prompt="${x} {{y}}: ")
    assert find_models(["e5-base-v2"], tmp_path)["e5-base-v2"].prompt == "${x} {{y}}: "


def test_a_typo_gets_the_nearest_name_before_anything_is_embedded(api):
    with pytest.raises(InputError, match=r"'e5-bsae-v2'\. Did you mean 'e5-base-v2'"):
        embed_texts(["a"], ["mistral-embed", "e5-bsae-v2"], Resources())
    assert not api.requests


def test_two_models_of_one_name_are_refused_but_one_model_twice_is_not():
    assert list(find_models(["e5-base-v2", "intfloat/e5-base-v2"], None)) == ["e5-base-v2"]
    with pytest.raises(InputError, match="both be called 'e5-base-v2'"):
        find_models(["e5-base-v2", "someone/e5-base-v2"], None)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "needs a line"),
        ("id: [", "cannot be read"),
        ("id: a/b\npromt: x", "Did you mean 'prompt'"),
        ("id: a/b\nmax_tokens: 0", "count of 1 or more"),
        ("id: 007", "text in quotes"),
        ("id: b\nvendor: mistrall", "Did you mean 'mistral'"),
        ("id: a/b\nprecisions: [half]", "must list some of"),
        ("id: b\nvendor: openai\napi_key_env: sk-secret", "not hold the key"),
    ],
)
def test_a_faulty_entry_is_named_with_its_fault(tmp_path, content, message):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/mine.yaml").write_text(content)
    with pytest.raises(InputError, match=rf"mine\.yaml.*{message}") as caught:
        find_models(["mine"], tmp_path)
    assert "sk-secret" not in str(caught.value)


@pytest.mark.parametrize("setting", ["precision=bf16", "batch_tokens=0", "retries=-1", "timeout=0"])
def test_a_bad_option_is_named(setting):
    key, value = setting.split("=")
    with pytest.raises(InputError, match=f"embedding.{setting}"):
        run_study(embedding={key: yaml.safe_load(value)})
