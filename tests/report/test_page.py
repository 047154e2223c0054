import json
from base64 import b64decode, b64encode
from dataclasses import replace
from hashlib import sha256

import matplotlib
import pytest
from lxml import etree

from stylescope import save_results
from support.studies import page, study_vectors

NAMES = ["<script>alert(1)</script>", "_under $x$ {{x}}", "Καβάφης 夏目漱石", "long\x07name " * 20]
pytestmark = pytest.mark.filterwarnings("error")


def figures(folder):
    return {path.name: path.read_bytes() for path in (folder / "figures").iterdir()}


def labels(folder, name):
    return etree.parse(folder / "figures" / f"{name}.svg").xpath("//*[local-name()='text']/text()")


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    results = study_vectors(
        NAMES,
        ["$\\bad{$", "gpt"],
        reference="Ref",
        models=["../up $x^$", "_m"],
        features=["<b>f</b>", "$y$"],
        texts=8,
        name="<i>{{ 7 * 7 }}",
    )
    for kind in ("warnings", "alerts"):
        results.run[kind].append("The model 'gone' was left out: <no> such model.")
    results.run["models"]["_m"]["token_share"] = 0.4
    folder = tmp_path_factory.mktemp("report")
    return results, folder, page(results, folder)


def test_the_page_opens_with_provenance_failures_and_findings(awkward):
    results, _, document = awkward
    header = document.find(".//header").text_content()
    assert "About <i>{{ 7 * 7 }}." in header
    assert "The model 'gone' was left out: <no> such model." in header
    assert document.xpath("//section[1]//li/text()") == results.findings
    assert list(results.answers) == ["Who writes like whom?", "Which models capture style?"]
    assert document.xpath("//article/p/text()") == list(results.answers.values())
    assert document.xpath("//article/figure/@id") == ["figure-map", "figure-style"]
    assert "40%" in document.xpath("//*[@id='models']//td/text()")
    assert document.text_content().count("p_pairs") == 1


def test_the_page_needs_nothing_outside_it(awkward):
    _, folder, document = awkward
    assert not document.xpath("//iframe | //b | //no")
    data, script = document.xpath("//script")
    assert data.get("type") == "application/json" and "<" not in data.text
    assert NAMES[0] in [layer["label"] for layer in json.loads(data.text)["maps"]["map"]]
    (policy,) = document.xpath("//meta[@http-equiv]/@content")
    assert policy.endswith(f"script-src 'sha256-{b64encode(sha256(script.text.encode()).digest()).decode()}'")
    assert all(link.startswith(("#", "data:")) for _, _, link, _ in document.iterlinks())
    anchors = {link[1:] for link in document.xpath("//a/@href")} | {"findings"}
    assert set(document.xpath("//section/@id")) <= anchors <= set(document.xpath("//@id"))
    embedded = {b64decode(source.split(",")[1]) for source in document.xpath("//img/@src")}
    assert embedded == {svg for name, svg in figures(folder).items() if name.endswith(".svg")}


def test_every_figure_is_saved_thrice_under_a_name_of_ours(awkward):
    stems = "map map_models ranking fidelity purity dispersion style style_probes "
    stems += "sensitivity_authors sensitivity_llms sensitivity_pooled sensitivity_pairs"
    assert set(figures(awkward[1])) == {
        f"{stem}.{kind}" for stem in stems.split() for kind in ("svg", "png", "pdf")
    }


def test_names_stay_text_in_figures(awkward):
    folder = awkward[1]
    assert {*NAMES[:3], "<b>f</b>", "$y$"} <= set(labels(folder, "sensitivity_authors"))
    assert f"3  {NAMES[1]}" in labels(folder, "map")
    assert {"../up $x^$", "_m"} <= set(labels(folder, "ranking"))


def test_the_bytes_repeat_whatever_the_users_matplotlib_settings(awkward, tmp_path):
    results, folder, _ = awkward
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True, "savefig.bbox": "tight"}):
        before = dict(matplotlib.rcParams.copy())
        save_results(results, tmp_path)
        assert dict(matplotlib.rcParams.copy()) == before
    assert figures(tmp_path) == figures(folder)
    assert (tmp_path / "report.html").read_bytes() == (folder / "report.html").read_bytes()


def test_one_llm_is_not_shown_again_as_pooled(tmp_path):
    document = page(study_vectors(generators=["gpt"], reference="Ref", spaces=["full"]), tmp_path)
    assert "sensitivity_pooled.svg" not in figures(tmp_path)
    assert len(document.xpath("//*[@id='sensitivity']//tbody/tr")) == (5 + 4) * 2
    assert len(document.xpath("//*[@id='fidelity']//tbody/tr")) == 2


def test_a_crowded_chart_keeps_what_is_significant_and_says_what_it_left_out(tmp_path):
    results = study_vectors(list("ABCDEFGH"), features=[f"f{i}" for i in range(9)], texts=4, spaces=["full"])
    rows = results.tables["sensitivity"].assign(p_adjusted=1.0)
    rows.loc[(rows["reference"] == "G") & (rows["feature"] == "f8"), ["r", "p_adjusted"]] = 0.001
    document = page(replace(results, tables=results.tables | {"sensitivity": rows}), tmp_path)
    assert {"G + H", "f8"} <= set(labels(tmp_path, "sensitivity_pairs"))
    assert "20 of 28 comparisons and 6 of 9 features" in document.text_content()
