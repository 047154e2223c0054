"""Where each model's vectors came from, and how much of the text it read."""

from typing import Any

from stylescope.report.view import View
from stylescope.report.wording import percent, series

TITLE = "Embedding models"
_NEARLY_ALL = 0.95


def _shares(view: View) -> dict[str, float]:
    accounts = view.run["models"].items()
    return {name: account["token_share"] for name, account in accounts if "token_share" in account}


def findings(view: View) -> list[str]:
    partial = sorted((share, name) for name, share in _shares(view).items() if share < _NEARLY_ALL)
    if not partial:
        return []
    shares = series((f"{name} read {percent(share)}" for share, name in partial), most=4)
    return [
        f"Long texts were cut short, so the embeddings describe only their openings. Of all tokens, {shares}."
    ]


def content(view: View) -> dict[str, Any] | None:
    return {"shares": _shares(view)} if view.models else None
