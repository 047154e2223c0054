"""Times `detect` against the release, and as the questioned text and the authors grow.

    python benchmarks/bench_detect_speed.py DATA RELEASE

RELEASE is a checkout of db3fd8e. Each judges 300 paragraphs against three novelists, as a whole command at
its defaults, with its model downloaded and an empty cache. It writes results/detect_speed.json, and exits
with 1 unless this checkout takes a tenth of the time.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from bench_authorship import books, judge, passages
from measuring import machine, run_command
from stylescope_kernels.backend import Backend

RESULTS = Path(__file__).with_name("results") / "detect_speed.json"
AUTHORS = ["Austen", "CBronte", "Dickens"]


def whole_commands(novels: pd.DataFrame, release: Path) -> dict:
    novels = novels[novels["author"].isin(AUTHORS)]
    paragraphs = passages(novels[novels["place"] == 2], 100, (120,)).rename(columns={"writer": "author"})
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        novels[novels["place"] < 2].drop(columns="place").to_csv(f"{folder}/known.csv", index=False)
        paragraphs.to_csv(f"{folder}/asked.csv", index=False)
        for name, checkout in (("current", Path(__file__).parents[1]), ("release", release)):
            os.environ["PYTHONPATH"] = os.pathsep.join(
                str(checkout.resolve() / part) for part in ("engine", "kernels")
            )
            words = ["detect", f"{folder}/known.csv", f"{folder}/asked.csv", f"cache={folder}/{name}-cache"]
            seconds, gigabytes = run_command([*words, "--out", f"{folder}/{name}"])
            found[name] = {"seconds": round(seconds, 1), "gigabytes": round(gigabytes, 2)}
    return found


def growth(novels: pd.DataFrame) -> dict:
    """CPU seconds for one text of growing length, and for 100 texts against ever more made-up authors."""

    def timed(corpus: pd.DataFrame, texts: list[str]) -> float:
        start = time.process_time()
        judge(corpus, texts)
        return round(time.process_time() - start, 1)

    corpus = novels[novels["author"].isin(AUTHORS)].drop(columns="place")
    words = " ".join(novels.loc[novels["author"] == "Trollope", "text"]).split()
    pieces = passages(novels, 200, (200,))["text"].sample(frac=1, random_state=0, ignore_index=True)
    crowd = pd.DataFrame({"text": pieces, "author": pieces.index.astype(str)})
    timed(crowd[:10], [pieces[0]])  # imports
    return {
        "by words": {count: timed(corpus, [" ".join(words[:count])]) for count in (5000, 50_000, 500_000)},
        "by authors": {count: timed(crowd[:count], list(pieces[-100:])) for count in (40, 400, 4000)},
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("release", type=Path)
    options = parser.parse_args()
    novels = books(options.data / "british-fiction")
    found = {"machine": machine(Backend()), **whole_commands(novels, options.release), **growth(novels)}
    found["times faster"] = round(found["release"]["seconds"] / found["current"]["seconds"], 1)
    RESULTS.write_text(json.dumps(found, indent=1) + "\n")
    print(RESULTS.read_text())
    return int(found["times faster"] < 10)


if __name__ == "__main__":
    sys.exit(main())
