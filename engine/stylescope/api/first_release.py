"""Supplies what a results folder of release 0.1.0 does not record.

That release kept some facts only in the wording of its notes. So this is the one place that reads messages:
they are its stored data. The patterns are that release's wording, and must not follow today's.
"""

import re
from typing import Any

from stylescope.api.saved_tables import INFERRED

_LARGE = re.compile(r"Large corpus \((\w+)\): (.+?\.)(?: |$)")
_DRAWN = re.compile(r"([\d,]+) of the ([\d,]+) texts")
_SAMPLED = re.compile(r"Sampled .*: ([\d,]+) of ([\d,]+) texts, ", re.DOTALL)
_USED_FOR = {
    "classifiers": "the classifiers",
    "delta": "Delta between single texts",
    "profile": "the profile",
}

# In these tables the user or a lexicon names the columns, and all but the first hold numbers.
_WIDE_TABLES = {"delta", "delta_by_work", "delta_by_group", "features", "lexicon", "tcr"}
_TEXT = """
    author claim classes feature feature_set folds generator group held_out highest_in id kind level method
    model name nearest nearest_group note opening original other_author predicted reason reference role space
    split strategy top_feature unused_words validator verdict word work
"""
_COUNTS = """
    first_word groups last_word leaves n n_reference node own_works pairs parent passage_words passages rank
    significant sttr_texts sttr_window tests texts tokens total_tokens total_types types words works
"""
_TYPES = dict.fromkeys(_TEXT.split(), "str") | dict.fromkeys(_COUNTS.split(), INFERRED)
_TYPES_IN_TABLE = {
    "attribution_map": {"x": "float32", "y": "float32"},
    "delta_means": {"other": "str"},
    "delta_nearest": {"scored": "bool"},
    "delta_sweep": {"main": "bool"},
    "fidelity": {"rank": "Int64"},
    "map": {"x": "float32", "y": "float32"},
    "scorecard": {"sample_words": "Int64"},
}


def column_types(table: str, header: list[str]) -> dict[str, str]:
    """Return the type that each column of a table had, by its place."""
    if table in _WIDE_TABLES:
        types = [
            "str",
            *(INFERRED if (table, name) == ("features", "words") else "float64" for name in header[1:]),
        ]
    else:
        known = _TYPES | _TYPES_IN_TABLE.get(table, {})
        types = [known.get(name, "float64") for name in header]
    return {str(place): kind for place, kind in enumerate(types)}


def completed(run: dict[str, Any]) -> dict[str, Any]:
    """Return a record of a run with the keys that today's has."""
    sampling = _sampling(run)
    added: dict[str, Any] = {
        "command": "run",
        "cluster": None,
        "sampling": sampling,
        "alerts": [warning for warning in run["warnings"] if warning.startswith("The model '")],
    }
    if "delta" in run.get("analyses", ()):
        added["delta_pools_sample"] = "corpus" in sampling and run["config"]["corpus"]["sample"] != "auto"
    if run.get("spaces"):
        added["neighbor_recall"] = {}
    return run | {key: value for key, value in added.items() if key not in run}


def _sampling(run: dict[str, Any]) -> dict[str, Any]:
    sampling: dict[str, Any] = {}
    for note in run["notes"]:
        sampled, large = _SAMPLED.match(note), _LARGE.match(note)
        if sampled:
            sampling["corpus"] = _counts(sampled)
        elif large:
            topic, method = large.groups()
            sampling[topic] = {"method": method}
            drawn = _DRAWN.search(method)
            if topic == "purity":
                sampling[topic] |= {
                    "texts": run["config"]["purity"]["max_texts"],
                    "of": run["corpus"]["texts"],
                }
            elif drawn:
                sampling[topic] |= {**_counts(drawn), "used_for": _USED_FOR[topic]}
    return sampling


def _counts(found: re.Match[str]) -> dict[str, int]:
    texts, of = (int(number.replace(",", "")) for number in found.groups())
    return {"texts": texts, "of": of}
