"""The sections on the run itself: its warnings, its models, and a methods paragraph for a paper."""

from pathlib import Path

from stylescope.report import Section, Study
from stylescope.report.section import notices
from stylescope.report.wording import percent, series

_NEARLY_ALL = 0.95


def sections(study: Study) -> list[Section]:
    return [*notices(study.run), *([_models(study)] if study.models else []), _methods(study)]


def _models(study: Study) -> Section:
    accounts = study.run["models"].items()
    shares = {name: account["token_share"] for name, account in accounts if "token_share" in account}
    cut_short = sorted((share, name) for name, share in shares.items() if share < _NEARLY_ALL)
    read = series((f"{name} read {percent(share)}" for share, name in cut_short), most=4)
    caveat = (
        f"Long texts were cut short, so the embeddings describe only their openings. Of all tokens, {read}."
    )
    template = Path(__file__).with_name("models.html")
    return Section("Embedding models", template, {"shares": shares}, caveats=[caveat] if cut_short else [])


def _methods(study: Study) -> Section:
    sampled = [how["used_for"] for _, how in sorted(study.run["sampling"].items()) if "used_for" in how]
    caveat = f"The corpus is large, so a sample of its texts was used for {series(sampled)}."
    embedded = any(not account["supplied"] for account in study.run["models"].values())
    template = Path(__file__).with_name("methods.html")
    return Section("Methods", template, {"embedded": embedded}, caveats=[caveat] if sampled else [])
