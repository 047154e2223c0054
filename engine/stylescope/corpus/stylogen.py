"""Reads the StyloGen data of Icard et al. (2026) in the layout that its authors released."""

from pathlib import Path

import numpy as np
import pandas as pd

from stylescope.corpus.decoding import Decoder
from stylescope.corpus.numeric import check_finite
from stylescope.corpus.pickles import read_matrix
from stylescope.corpus.schema import Corpus
from stylescope.corpus.tables import read_table
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.log import Log

TERMS = (
    "StyloGen is by Benjamin Icard, Lila Sainero, Alice Breton, Evangelia Zve and Jean-Gabriel Ganascia "
    "(2026), github.com/sma-libra/style-embedding-sensitivity. It is for non-commercial research only. "
    "Its 384 human texts are withheld, and must not be reconstructed from their vectors."
)

_SHEET = "Results/stylo_terreau_df.xlsx"
_SUFFIX = "_embeddings.pkl"
_FEATURES = ["Structural", "TAG", "Indexes", "Letters", "NER", "Punctuation"]
_AUTHORS = ("Proust", "Celine", "Yourcenar")
# (folder, author, generator), in the order of the corpus's rows
_GROUPS = [
    ("TUFFERY_REF", "Tuffery", ""),
    *((f"STYLE_REF/{author.upper()}_REF", author, "") for author in _AUTHORS),
    *(
        (f"STYLE_GEN/{author.upper()}_{generator.upper()}_GEN", author, generator)
        for author in _AUTHORS
        for generator in ("mistral", "gemini", "gpt")
    ),
]


def is_stylogen(folder: Path) -> bool:
    return (folder / "Embeddings/TUFFERY_REF").is_dir() or (folder / _SHEET).is_file()


def read_stylogen(root: Path, log: Log) -> Corpus:
    """Return the corpus with its released vectors and features. Its table still lacks the groups."""
    sheet = read_table(root / _SHEET, {"genai"}, Decoder(None), log)
    if missing := [name for name in ("id", "author", "genAI", "text_id", *_FEATURES) if name not in sheet]:
        raise InputError(f"'{root / _SHEET}' lacks the column {listing(missing)}. Download it again.")
    numbers = sheet[["text_id", *_FEATURES]].apply(pd.to_numeric, errors="coerce").astype(float)
    if faulty := list(sheet["id"][~np.isfinite(numbers).all(axis=1)]):
        raise InputError(f"'{root / _SHEET}' lacks a number for {listing(faulty)}. Download it again.")
    sheet = sheet.assign(**numbers)
    rows, features, ids = [], [], {}
    for folder, author, generator in _GROUPS:
        part = sheet[(sheet["author"] == author) & (sheet["genAI"] == (generator or "No"))]
        part = part.sort_values("text_id")
        prefix = "" if generator else f"{author.lower()}_"
        stems = [name.removeprefix(prefix).removesuffix(".txt") for name in part["id"]]
        ids[folder] = pd.Index([f"{folder}/{stem}" for stem in stems])
        for text_id, stem in zip(ids[folder], stems, strict=True):
            # Not normalised: three texts have combining accents, and were embedded with them.
            text = _read_text(root / "Texts" / f"{text_id}.txt") if generator else ""
            rows.append((text_id, text, author, generator, f"TUFFERY_REF/{stem}" if generator else ""))
        features.append(part[_FEATURES])

    files = sorted({path.name for path in (root / "Embeddings").rglob(f"*{_SUFFIX}")})
    return Corpus(
        table=pd.DataFrame(rows, columns=["id", "text", "author", "generator", "source"]),
        name="StyloGen",
        description=TERMS,
        language="fr",
        vectors={name.removesuffix(_SUFFIX).rpartition("_")[2]: _vectors(root, name, ids) for name in files},
        features=pd.concat(features, ignore_index=True).rename(columns={"Indexes": "Entropy"}),
    )


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8")
    except UnicodeDecodeError:
        raise InputError(f"'{path}' is not the UTF-8 file that was released. Download it again.") from None


def _vectors(root: Path, name: str, ids: dict[str, pd.Index]) -> np.ndarray:
    vectors, start = np.empty((0, 0)), 0
    for folder, members in ids.items():
        path = root / "Embeddings" / folder / name
        block = read_matrix(path)
        if not start:
            vectors = np.empty((sum(map(len, ids.values())), block.shape[1]))
        expected = (len(members), vectors.shape[1])
        if block.shape != expected:
            raise InputError(f"'{path}' has the shape {block.shape}, not {expected}. Download it again.")
        check_finite(block, members, str(path))
        vectors[start : start + len(block)] = block
        start += len(block)
    return vectors
