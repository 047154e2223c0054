"""The map of the corpus: one model's points and ellipses, then every model's ellipses."""

from functools import partial
from pathlib import Path

import pandas as pd

from stylescope.analyses.maps.chart import large_map, small_maps
from stylescope.analyses.maps.points import drawn_points
from stylescope.report import Section, Study
from stylescope.report.wording import shorten

_MOST_LAYERS = 30
_MOST_SMALL_MAPS = 20
_MOST_SMALL_LAYERS = 12


def sections(study: Study) -> list[Section]:
    if "map" not in study.tables:
        return []
    models = list(study.tables["map"]["model"].unique())
    purity = study.rows("purity", model=models, space=study.space)
    ranked = len(purity) > 1 and purity["purity"].notna().all()
    if ranked:
        models = list(purity.sort_values("purity", ascending=False, kind="stable")["model"])
    layers, layer_of = _layers(study.groups)
    layers["look"] = [study.palette.group(name) for name in layers["name"]]
    points = drawn_points(study.tables["map"])
    points = points[points["model"] == models[0]]
    points = points.assign(layer=points["group"].map(layer_of).fillna(-1).astype(int))
    ellipses = study.tables["ellipses"].merge(layers[["group", "author"]].reset_index(names="layer"))
    by_model = {model: ellipses[ellipses["model"] == model] for model in models[:_MOST_SMALL_MAPS]}
    comparable = len(models) > 1 and len(ellipses) and len(layers) <= _MOST_SMALL_LAYERS
    figures = {"map": partial(large_map, points, by_model[models[0]], layers, models[0])}
    if comparable:
        figures["map_models"] = partial(small_maps, by_model, layers)
    variables = {
        "models": models,
        "drawn": len(points),
        "by_purity": ranked,
        "generated": layers["generated"].any(),
        "unnamed": len(study.groups) - len(layer_of),
        "shown": len(by_model),
    }
    template = Path(__file__).with_name("maps.html")
    return [Section("Map of the corpus", template, variables, figures=figures)]


def _layers(groups: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]]:
    """Return what the legend lists, and each group's place in it. An author's imitations are one layer."""
    imitates = (groups["role"] == "generated") & (groups["author"] != "")
    pooled = imitates & groups["author"].where(imitates).duplicated(keep=False)
    keyed = groups.assign(
        name=groups["group"],
        group=groups["group"].mask(pooled, ""),
        label=groups["group"].mask(
            pooled, groups["author"].map(lambda name: f"{shorten(name, 28)}, imitations")
        ),
        generated=groups["generator"] != "",
    )
    layers = keyed.drop_duplicates(["group", "author"]).head(_MOST_LAYERS).reset_index(drop=True)
    placed = keyed.merge(layers[["group", "author"]].reset_index(names="layer"))
    return layers, dict(zip(placed["name"], placed["layer"], strict=True))
