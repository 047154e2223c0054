"""Wires the analyses of embeddings together: spaces, dispersion, purity, sensitivity and the map."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from stylescope.analysis.dispersion import dispersion_tables, distances
from stylescope.analysis.maps import map_tables
from stylescope.analysis.purity import purity_tables
from stylescope.analysis.sensitivity import comparisons_to_test, permutation_count, sensitivity_tables
from stylescope.analysis.spaces import FULL, Placement, place, usable_spaces
from stylescope.corpus.design import ALL, Design
from stylescope.runtime.cluster import Executor
from stylescope.runtime.log import Log
from stylescope_kernels.backend import Backend
from stylescope_kernels.gpu import to_host

if TYPE_CHECKING:  # The sweep itself runs without Hydra or any reader of files.
    from stylescope.config import Config
    from stylescope.inputs import Features


class Sweep:
    """Checks the design and the spaces when it is made, before any text is embedded."""

    def __init__(self, table: pd.DataFrame, design: Design, config: "Config", log: Log) -> None:
        self._table, self._design, self._config, self._log = table, design, config, log
        self._sets = design.triplets() if config.design == "triplets" else [np.arange(len(table))]
        self._spaces = usable_spaces(config.spaces, min(map(len, self._sets)), config.umap, log)

    def run(
        self,
        vectors: Mapping[str, np.ndarray],
        features: "Features | None",
        purity: bool,
        backend: Backend,
        executor: Executor | None = None,
    ) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
        """The tables, and this part of the run's record. Sensitivity is tested if there are `features`."""
        table, design, config, log = self._table, self._design, self._config, self._log
        sets, spaces = self._sets, self._spaces
        placements = place(
            vectors, sets, spaces, config.seed_list(), config.umap, backend, log, executor=executor
        )
        with log.stage("Measuring dispersion"):
            wide = distances(placements, design, first_only=config.triplets.keep == "first", backend=backend)
        tables = dispersion_tables(wide, design)
        if purity:
            tables |= purity_tables(placements, design, config.purity, backend, log)
        inference = None
        if features and not features.tested:
            log.warn("Sensitivity was skipped: there are no features to test. Give the texts, or --features.")
        elif features:
            tables["features"] = pd.concat([table["id"], features.table], axis="columns")
            if comparisons := comparisons_to_test(design, log):
                _warn_of_shared_works(table, log)
                tests, permutations = permutation_count(
                    comparisons, len(features.tested), config.inference, log
                )
                inference = asdict(config.inference) | {"permutations": permutations, "family": tests}
                inference["bundled"] = config.inference.bundles(design)
                tested = features.table[features.tested]
                tables |= sensitivity_tables(
                    wide,
                    tested,
                    features.words,
                    comparisons,
                    design,
                    permutations,
                    config.inference,
                    backend,
                    log,
                )
        if layouts := _map_layouts(placements, vectors, tables.get("purity"), config, backend, log, executor):
            tables |= map_tables(layouts, design)

        fits = len(vectors) * len(sets) * len(config.seed_list()) * len(set(spaces) - {FULL})
        recalls = {placed.model: placed.recall for placed in placements if placed.recall is not None}
        return tables, {"spaces": spaces, "fits": fits, "inference": inference, "neighbor_recall": recalls}


def _warn_of_shared_works(table: pd.DataFrame, log: Log) -> None:
    if table[["group", "work"]][table["work"] != ""].duplicated().any():
        log.warn(
            "Texts from the same work are tested as if they were independent. The p-values and intervals "
            "therefore speak of these works, and overstate what is known of their authors."
        )


def _map_layouts(
    placements: Sequence[Placement],
    vectors: Mapping[str, np.ndarray],
    purity: pd.DataFrame | None,
    config: "Config",
    backend: Backend,
    log: Log,
    executor: Executor | None,
) -> dict[str, np.ndarray]:
    """The first seed's 2-D layouts of the whole corpus. If the study made none, one is fitted for the map."""
    if all(placement.space == FULL for placement in placements):
        return {}
    flat = [placement for placement in placements if placement.space == "umap2" and config.design == "joint"]
    if not flat:
        model = (
            next(iter(vectors))
            if purity is None
            else purity[purity["model"] != ALL].nlargest(1, "purity")["model"].item()
        )
        whole, options = [np.arange(len(vectors[model]))], replace(config.umap, transform=False)
        with log.stage("Fitting the map"):
            flat = place(
                {model: vectors[model]},
                whole,
                ["umap2"],
                config.seed_list()[:1],
                options,
                backend,
                Log(),
                executor=executor,
            )
    return {placement.model: to_host(placement.points[0][0]) for placement in flat}
