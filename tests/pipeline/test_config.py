import pytest

from stylescope import InputError
from stylescope.pipeline.config import STUDY_SETTINGS as SETTINGS
from stylescope.runtime.compose import as_yaml


@pytest.mark.parametrize(
    "name", ["Céline", "007", "1e3", "None", "${x}", "a, b (2) [c]", "l'auteur", "{{x}}=~y"]
)
def test_a_name_stays_as_typed_on_the_command_line_in_python_and_through_a_file(name, tmp_path):
    config = SETTINGS.load([f"reference={name}"])
    (tmp_path / "saved.yaml").write_text(as_yaml(config), encoding="utf-8")
    assert config.reference == name
    assert SETTINGS.from_python({"reference": name}) == config
    assert SETTINGS.load([], tmp_path, "saved") == config


def test_lists_take_one_name_or_several():
    config = SETTINGS.load(
        ["models=[intfloat/e5-base-v2, 'Données, (2)', 007]", "spaces=umap3", "seeds=[4,2]"]
    )
    assert (config.models, config.spaces, config.seeds) == (
        ["intfloat/e5-base-v2", "Données, (2)", "007"],
        ["umap3"],
        [4, 2],
    )


def test_overrides_go_on_top_of_a_preset():
    config = SETTINGS.load(["seeds=3", "study=icard2026", "umap.neighbors=9", "cache=null"])
    assert (config.seeds, config.design, config.umap.transform, config.umap.neighbors) == (
        3,
        "triplets",
        True,
        9,
    )
    assert config.cache is None
    assert (
        SETTINGS.from_python({"study": "icard2026", "seeds": 3, "umap": {"neighbors": 9}, "cache": None})
        == config
    )


@pytest.mark.parametrize(
    ("file", "text", "arguments"),
    [
        ("config.yaml", "study: icard2026\nseeds: 5", ([], None)),
        ("mine.yaml", "seeds: 5", (["study=icard2026"], "mine.yaml")),
        ("mine.yaml", "defaults: [config, {override study: icard2026}, _self_]\nseeds: 5", ([], "mine")),
        (
            "study/mine.yaml",
            "# @package _global_\ndefaults: [icard2026, _self_]\nseeds: 5",
            (["study=mine"], None),
        ),
        ("study/default.yaml", "# @package _global_\ndesign: triplets\nseeds: 5", ([], None)),
        ("trial/a.yaml", "# @package _global_\ndesign: triplets\nseeds: 5", (["+trial=a"], None)),
    ],
)
def test_a_users_config_files_count_even_under_a_packaged_name(tmp_path, file, text, arguments):
    folder = tmp_path / "Données (2), final"
    (folder / file).parent.mkdir(parents=True)
    (folder / file).write_text(text)
    config = SETTINGS.load(arguments[0], folder, arguments[1])
    assert (config.seeds, config.design) == (5, "triplets")


def test_a_sweep_makes_every_combination():
    jobs = SETTINGS.sweep(["reference=Céline,Proust", "seeds=range(1,3)", "spaces=[full,umap3]"])
    found = [(config.reference, config.seeds, config.spaces) for config in map(SETTINGS.load, jobs)]
    assert found == [(name, seeds, ["full", "umap3"]) for name in ("Céline", "Proust") for seeds in (1, 2)]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("seed=3", "Did you mean 'seeds'"),
        ("+typo=1", "no key 'typo'"),
        ("corpus.max_texts=0", "corpus.max_texts"),
        ("purity.max_texts=1", "purity.max_texts"),
        ("inference.max_texts=-1", "inference.max_texts"),
        ("study=icard", "Did you mean 'icard2026'"),
        ("design=triplet", "Did you mean 'triplets'"),
        ("backend=gpu", "backend=gpu"),
        ("analyses=[purty]", "Did you mean 'purity'"),
        ("spaces=umap0", "spaces=umap0"),
        ("spaces=[]", "spaces="),
        ("spaces=full,umap2", r"spaces=\[full,umap2\]"),
        ("seeds=0", "seeds=0"),
        ("language=English", "not an ISO 639 code"),
        ("seeds=[1,1]", "different seeds"),
        ("seeds=many", "seeds=many"),
        ("seeds=1,2", "seeds"),
        ("seeds=[1", "seeds"),
        ("umap.neighbors=few", "umap.neighbors"),
        ("inference.alpha=5", "inference.alpha"),
    ],
)
def test_a_bad_setting_is_named(override, message):
    with pytest.raises(InputError, match=message):
        SETTINGS.load([override])


@pytest.mark.parametrize(
    ("text", "message"), [("sedes: 3", "no key 'sedes'"), ("- 1", "not a list"), ("a: [", "config.yaml")]
)
def test_a_bad_config_file_is_named(tmp_path, text, message):
    (tmp_path / "config.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        SETTINGS.load([], tmp_path)


def test_the_executor_is_a_plain_name_with_a_section_beside_it(tmp_path):
    (tmp_path / "old.yaml").write_text("executor: local")
    assert SETTINGS.load([], tmp_path, "old") == SETTINGS.load(["executor=local"]) == SETTINGS.load()
    for address in ("tcp://node-1.lab:8786", "tls://[::1]:8786", "node1:8786"):
        config = SETTINGS.load(
            ["executor=dask", f"dask.address={address}", "dask.workers=2"], tmp_path, "old"
        )
        assert (config.executor, config.dask.address, config.dask.workers) == ("dask", address, 2)


@pytest.mark.parametrize(
    "setting",
    ["address=node1", "address=http://node1:8787/status", "address=a:99999", "workers=0", "timeout=0"],
)
def test_bad_dask_settings_are_named(setting):
    with pytest.raises(InputError, match=f"^dask.{setting}"):
        SETTINGS.load(["executor=dask", f"dask.{setting}"])
