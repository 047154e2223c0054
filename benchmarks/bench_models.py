"""The `style` analysis of small models against their cost, by which the defaults for a CPU are chosen.

    python benchmarks/bench_models.py DATA [--language en] [--passages 6]

English is passages of `british-fiction`, compared across works. French is StyloGen's imitations by one LLM,
compared across sources. Each model is also scored with no layers, by the mean of its input embeddings.
The result is merged into benchmarks/results/models.json.
"""

import argparse
import json
import platform
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from stylescope import load_corpus
from stylescope.pipeline.config import STUDY_SETTINGS
from stylescope.pipeline.run import analyse
from stylescope.runtime.log import Advance, Log

RESULT = Path(__file__).with_name("results") / "models.json"
WORDS = 160
CANDIDATES = {
    "en": [
        "sentence-transformers/all-MiniLM-L6-v2",
        "intfloat/e5-small-v2",
        "distilbert/distilbert-base-uncased",
        "FacebookAI/roberta-base",
    ],
    "fr": [
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "distilbert/distilbert-base-multilingual-cased",
    ],
}


class ProcessorLog(Log):
    """Times each stage in CPU seconds, which other work on the machine changes little."""

    @contextmanager
    def stage(self, name: str, total: int | None = None) -> Iterator[Advance]:
        start = time.process_time()
        yield lambda steps: None
        self.seconds[name] = self.seconds.get(name, 0.0) + time.process_time() - start


def novels(data: Path, passages: int) -> pd.DataFrame:
    """Return so many passages of each novel, evenly spaced."""
    rows = []
    for file in sorted((data / "british-fiction").glob("*.txt")):
        words = file.read_text(encoding="utf-8", errors="replace").split()
        for number in range(1, passages + 1):
            start = len(words) * number // (passages + 1)
            text = " ".join(words[start : start + WORDS])
            rows.append((f"{file.stem}-{number}", text, file.stem.partition("_")[0], file.stem))
    return pd.DataFrame(rows, columns=["id", "text", "author", "work"])


def imitations(data: Path, passages: int) -> pd.DataFrame:
    """Return the openings of three authors' imitations, for four times so many sources."""
    rows = [
        (f"{folder.name}/{file.stem}", " ".join(words[:WORDS]), folder.name.partition("_")[0], file.stem)
        for folder in sorted((data / "stylogen" / "Texts").rglob("*_GPT_GEN"))
        for file in sorted(folder.glob("*.txt"))
        if len(words := file.read_text(encoding="utf-8").split()) >= WORDS
    ]
    table = pd.DataFrame(rows, columns=["id", "text", "author", "source"]).assign(generator="gpt")
    complete = table[table.groupby("source")["id"].transform("size") == 3]
    return complete[complete["source"].isin(complete["source"].unique()[: 4 * passages])]


def write_entries(ids: list[str], config_dir: Path) -> list[str]:
    """Give each model an entry, and another for its input embeddings. Return their names."""
    (config_dir / "model").mkdir()
    names = []
    for model_id in ids:
        for suffix, layers in (("", ""), ("-input", "layers: 0\n")):
            names.append(Path(model_id).name + suffix)
            (config_dir / "model" / f"{names[-1]}.yaml").write_text(f"id: {model_id}\n{layers}")
    return names


def measure(texts: pd.DataFrame, language: str) -> dict:
    log = ProcessorLog()
    with tempfile.TemporaryDirectory() as folder:
        models = write_entries(CANDIDATES[language], Path(folder))
        settings = {"analyses": ["style"], "features": ["Entropy"], "backend": "cpu", "cache": None}
        config = STUDY_SETTINGS.from_python({**settings, "models": models, "language": language})
        results = analyse(load_corpus(texts), config, log, Path(folder))
    scores = results.tables["style"].set_index("model")[["auc", "ci_low", "ci_high"]]
    scores["cpu_seconds"] = [log.seconds.get(f"Embedding with {name}") for name in scores.index]
    scores["loading_cpu_seconds"] = [log.seconds.get(f"Loading {name}") for name in scores.index]
    scores["auc_over_half_per_second"] = (scores["auc"] - 0.5) / scores["cpu_seconds"]
    print(scores.round(3).to_string(), *log.warnings, sep="\n")
    return {
        "texts": len(texts),
        "words_a_text": WORDS,
        "machine": f"{platform.machine()}, torch {version('torch')}",
        "scores": json.loads(scores.round(4).to_json(orient="index")),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--language", nargs="+", choices=CANDIDATES, default=list(CANDIDATES))
    parser.add_argument("--passages", type=int, default=6, help="from each novel")
    options = parser.parse_args()
    for language in options.language:
        texts = (novels if language == "en" else imitations)(options.data, options.passages)
        found = measure(texts, language)
        earlier = json.loads(RESULT.read_text()) if RESULT.exists() else {}
        RESULT.write_text(json.dumps(earlier | {language: found}, indent=2) + "\n")


if __name__ == "__main__":
    main()
