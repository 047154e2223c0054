"""The consensus tree in the Newick format, which programs for trees read."""

import re
from collections import defaultdict
from pathlib import Path

import pandas as pd

# Outside quotes, even an underscore means something else: a space.
_PLAIN = re.compile(r"[A-Za-z0-9.-]+")


def spell(branches: pd.DataFrame, nodes: pd.DataFrame) -> str:
    """Return the tree of `delta_consensus` and `delta_nodes` on one line, with each branch's support."""
    children: dict[int, list[str]] = defaultdict(list)
    for name, branch in zip(nodes["Id"], nodes["branch"], strict=True):
        children[branch].append(_quoted(name))
    # A branch comes after its parent.
    for branch, parent, support in branches[["branch", "parent", "support"]][::-1].itertuples(index=False):
        children[parent].append(f"({','.join(children.pop(branch))}){support:.3g}")
    return f"({','.join(children[0])});"


def _quoted(name: str) -> str:
    line = " ".join(name.splitlines())
    return line if _PLAIN.fullmatch(line) else "'" + line.replace("'", "''") + "'"


def write(table: pd.DataFrame, path: Path) -> None:
    path.write_text("".join(f"{tree}\n" for tree in table["newick"]), encoding="utf-8", newline="\n")


def load(path: Path) -> pd.DataFrame:
    """Return the table that `write` wrote."""
    return pd.DataFrame({"newick": path.read_text(encoding="utf-8").splitlines()})
