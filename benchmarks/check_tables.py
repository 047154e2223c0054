"""Shows that a change leaves every table and finding as it was.

python benchmarks/check_tables.py freeze DATA BEFORE    # on the old code
python benchmarks/check_tables.py freeze DATA AFTER     # on the new code
python benchmarks/check_tables.py compare BEFORE AFTER

DATA is the outside data of docs/development.md. The studies run as commands, so PYTHONPATH can point at
another checkout. Each folder has its own cache unless `--cache` names one. `--only NAME` picks studies.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from bench_scale import write_corpus
from detection_data import austen_dickens

SMALL_MODEL = "all-MiniLM-L6-v2"
TOLERANCE = 1e-12


def studies(data: Path, made: Path) -> dict[str, list[str]]:
    """The arguments of each command, by name."""
    numbers = f"--vectors synthetic={made}/vectors.npz --features {made}/features.parquet"
    text_analyses = "analyses=[profile,delta,transfer,attribution] attribution.sets=[amnp,lexicon]"
    commands = {
        "sample": "run",
        "mikros2025": "run study=mikros2025",
        "icard2026": f"run {data}/stylogen study=icard2026",
        "withheld": f"run {data}/stylogen seeds=3 analyses=[purity,profile,delta,transfer,attribution] "
        "models=[e5-base-v2] attribution.trees=20 attribution.map_texts=0",
        "novels": f"run {data}/novels-en models=[{SMALL_MODEL}] corpus.max_texts=300",
        "french": f"run {data}/novels-fr {text_analyses} corpus.sample=40",
        "large-vectors": f"run {made}/corpus.parquet {numbers} seeds=5",
        "large-texts": f"run {made}/texts.parquet {text_analyses} corpus.max_texts=500 delta.max_texts=400",
        "detect": f"detect {data}/federalist/known {data}/federalist/questioned weights.predictability=0",
        "detect-models": f"detect {made}/known.parquet {made}/questioned.parquet false_accusations=0.05 "
        f"calibration_passages=20 weights.embedding=0.5 embedding_model={SMALL_MODEL}",
    }
    return {name: command.split() for name, command in commands.items()}


def write_inputs(data: Path, made: Path) -> None:
    made.mkdir(parents=True)
    write_corpus(made, 60_000, 64)
    paragraphs = austen_dickens(data)
    paragraphs.to_parquet(made / "texts.parquet")
    drawn = paragraphs.sample(812, random_state=0)
    drawn[12:].to_parquet(made / "known.parquet")
    drawn[:12].drop(columns=["generator", "work"]).to_parquet(made / "questioned.parquet")


def freeze(arguments: argparse.Namespace) -> None:
    made, cache = arguments.out / "inputs", arguments.cache or arguments.out / "cache"
    if not made.exists():
        write_inputs(arguments.data, made)
    for name, words in studies(arguments.data, made).items():
        if name in (arguments.only or [name]):
            command = [str(Path(sys.executable).with_name("stylescope")), *words, f"cache={cache}"]
            with (arguments.out / f"{name}.log").open("w") as log:
                done = subprocess.run([*command, "--out", arguments.out / name], stdout=log, stderr=log)
            print(f"{name}: {'failed' if done.returncode else 'written'}", flush=True)


def difference(before: Path, after: Path) -> str:
    """How a file of the new results differs from the old one; "" if it does not."""
    if not after.exists():
        return "is missing"
    if before.read_bytes() == after.read_bytes():
        return ""
    if before.suffix != ".csv":
        return "differs"
    old, new = (pd.read_csv(path) for path in (before, after))
    if list(old) != list(new) or len(old) != len(new):
        return "has other columns or rows"
    changed = [
        name
        for name, column in old.items()
        if not column.equals(new[name])
        and not (column.dtype.kind == "f" and np.allclose(column, new[name], TOLERANCE, TOLERANCE, True))
    ]
    return f"differs in {', '.join(changed[:8])}" if changed else ""


def findings(folder: Path) -> str:
    page = (folder / "report.html").read_text(encoding="utf-8")
    return re.search(r'<section id="findings".*?(<ul>.*?</ul>)', page, re.DOTALL).group(1)


def compare(arguments: argparse.Namespace) -> None:
    faults = 0
    for record in sorted(arguments.before.glob("*/run.json")):
        old, new = record.parent, arguments.after / record.parent.name
        if old.name not in (arguments.only or [old.name]):
            continue
        tables = sorted(old.glob("tables/*"))
        found = {table.name: difference(table, new / "tables" / table.name) for table in tables}
        found["findings"] = "" if new.exists() and findings(old) == findings(new) else "differ"
        unequal = [f"{name} {how}" for name, how in found.items() if how]
        print(f"{old.name}: {len(tables)} tables; {'; '.join(unequal) or 'all equal, as are the findings'}")
        faults += len(unequal)
    sys.exit(bool(faults))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    for work, paths in ((freeze, ("data", "out")), (compare, ("before", "after"))):
        command = commands.add_parser(work.__name__)
        command.set_defaults(work=work)
        command.add_argument("--only", action="append")
        command.add_argument("--cache", type=Path)
        for name in paths:
            command.add_argument(name, type=Path)
    arguments = parser.parse_args()
    arguments.work(arguments)


if __name__ == "__main__":
    main()
