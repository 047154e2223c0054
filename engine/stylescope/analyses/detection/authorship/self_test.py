"""How often the evidence is right on the corpus's own passages, each judged by the other trials' curve."""

import numpy as np
import pandas as pd

from stylescope.analyses.detection.authorship.calibration import Calibration, by_author
from stylescope.analyses.detection.authorship.trials import GENUINE, RIVAL, STRANGER
from stylescope.methods.likelihood import Sample, cllr


def self_test(cases: pd.DataFrame, one_work: np.ndarray) -> list[dict[str, float | str]]:
    """Return a row for the claims for authors with several works, and one for those with one."""
    judged = [
        _judged(held_out, Calibration(cases[cases["trial"] != trial], one_work))
        for trial, held_out in cases.groupby("trial")
    ]
    tested = pd.concat(judged).dropna(subset="log10_lr")
    return [
        {"held_out": "parts" if is_one else "works", **_rates(own)}
        for is_one, own in tested.groupby(one_work[tested["claimed"]])
        if (own["kind"] == GENUINE).any()
    ]


def _judged(cases: pd.DataFrame, calibration: Calibration) -> pd.DataFrame:
    claimed = cases["claimed"].to_numpy()
    ratios = calibration.log10_lr(cases["score"].to_numpy(), claimed)
    for_author, _, against = calibration.needed()
    nearest = cases["score"] >= cases["best_rival"]
    return cases.assign(
        log10_lr=ratios,
        nearest=nearest,
        accepted=nearest & (ratios >= for_author[claimed]),
        rejected=ratios <= against[claimed],
    )


def _rates(cases: pd.DataFrame) -> dict[str, float]:
    genuine, rivals, strangers = (cases[cases["kind"] == kind] for kind in (GENUINE, RIVAL, STRANGER))

    def share(chosen: pd.DataFrame, column: str) -> float:
        return by_author(chosen, column).mean if len(chosen) else np.nan

    others = [(by_author(chosen, "log10_lr"), 1.0) for chosen in (rivals, strangers) if len(chosen)]
    return {
        "authors": genuine["author"].nunique(),
        "passages": len(genuine),
        "nearest_right": share(genuine, "nearest"),
        "genuine_author": share(genuine, "accepted"),
        "genuine_other": share(genuine, "rejected"),
        "rival_author": share(rivals, "accepted"),
        "rival_other": share(rivals, "rejected"),
        "stranger_author": share(strangers, "accepted"),
        "stranger_other": share(strangers, "rejected"),
        "cllr": cllr(by_author(genuine, "log10_lr"), Sample.mixed(*others)) if others else np.nan,
    }
