"""Times our annotator against spaCy's own components on one core, and counts the tokens where they differ.

python benchmarks/bench_parsing.py DATA [--words 3000]

DATA is the outside data of docs/development.md. So many words are read from each English and French novel.
"""

import argparse
import json
import platform
import time
from pathlib import Path

import spacy
from threadpoolctl import threadpool_limits

from stylescope.features.annotator import Annotator
from stylescope.features.pipelines import PIPELINES, installed_folder
from stylescope.text.normalising import normalise

ATTRIBUTES = ["POS", "HEAD", "DEP", "SENT_START", "ENT_IOB", "ENT_TYPE"]
SKIPPED_WORDS, CHUNK_WORDS = 3000, 500


def chunks(folder: Path, count: int) -> list[str]:
    found = []
    for file in sorted(folder.glob("*.txt")):
        words = normalise(file.read_text(encoding="utf-8")).split()[SKIPPED_WORDS:][:count]
        found += [" ".join(words[start : start + CHUNK_WORDS]) for start in range(0, len(words), CHUNK_WORDS)]
    return found


def compare(language: str, texts: list[str]) -> dict[str, float]:
    folder = installed_folder(PIPELINES[language])
    theirs, ours = (spacy.load(folder, exclude=["lemmatizer", "senter"]) for _ in range(2))
    names = sorted(theirs.pipe_names, key=lambda name: name != "ner")
    annotate = Annotator(ours, names)
    annotate(["Compile first."])

    start = time.process_time()
    expected = [theirs.make_doc(text) for text in texts]
    for name in names:
        expected = list(theirs.get_pipe(name).pipe(expected, batch_size=8))
    middle = time.process_time()
    found = annotate(texts)
    end = time.process_time()
    pairs = zip(found, expected, strict=True)
    differing = sum(
        (one.to_array(ATTRIBUTES) != other.to_array(ATTRIBUTES)).any(axis=1).sum() for one, other in pairs
    )
    return {
        "tokens": sum(map(len, found)),
        "differing_tokens": int(differing),
        "spacy_seconds": round(middle - start, 2),
        "our_seconds": round(end - middle, 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--words", type=int, default=3000)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results" / "parsing.json")
    arguments = parser.parse_args()
    results: dict[str, object] = {"machine": platform.machine(), "spacy": spacy.__version__}
    with threadpool_limits(1):
        for language in ("en", "fr"):
            results[language] = compare(
                language, chunks(arguments.data / f"novels-{language}", arguments.words)
            )
    arguments.out.parent.mkdir(exist_ok=True)
    arguments.out.write_text(json.dumps(results, indent=2) + "\n")
    print(arguments.out.read_text())


if __name__ == "__main__":
    main()
