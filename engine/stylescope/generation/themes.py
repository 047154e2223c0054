"""Finds the themes that a corpus's authors share, and writes and reads the file that holds them."""

import re
import shutil
from collections import Counter
from pathlib import Path

import pandas as pd

from stylescope.corpus import Corpus, chunk_corpus, limits
from stylescope.corpus.columns import label_text
from stylescope.corpus.decoding import Decoder
from stylescope.corpus.generated import THEMES, TOPICS
from stylescope.corpus.tables import fold, read_table
from stylescope.generation.files import csv_bytes, spare_path
from stylescope.generation.lemmas import content_words
from stylescope.generation.settings import ThemeConfig
from stylescope.generation.sources import choose_authors, own_texts
from stylescope.runtime.cache import Cache
from stylescope.runtime.errors import InputError, check_writable, file_errors, listing
from stylescope.runtime.log import Log
from stylescope.runtime.replacing import replacing
from stylescope.runtime.resources import Resources
from stylescope.text.language import named_or_detected

FORMAT_VERSION = 1
_MOST_BYTES = 1_000_000
_HEADERS = ("theme", "themes", "thème", "thèmes")
_LIST_MARK = re.compile(r"^(?:[-*•]|\d+[.)])\s+")


def find_themes(corpus: Corpus, config: ThemeConfig, log: Log) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the shared themes, best match first, and every author's topics."""
    from stylescope.generation.topics import shared_themes

    authors = choose_authors(corpus.table, config.authors)
    own = pd.concat([own_texts(corpus.table, author) for author in authors], ignore_index=True)
    language = named_or_detected(config.language or corpus.language, list(own["text"]), log)
    passages = chunk_corpus(Corpus(own, corpus.name), config.chunk_words, config.corpus)
    log.adopt(passages)
    cache = Cache(Path(config.cache).expanduser(), log) if config.cache else None
    words = content_words(list(passages.table["text"]), language, Resources(log, cache))
    rows = passages.table.groupby("author").indices
    return shared_themes({author: [words[row] for row in rows[author]] for author in authors}, config, log)


def save_themes(themes: pd.DataFrame, topics: pd.DataFrame, out: Path, log: Log) -> Path:
    """Write both tables, and return the themes' path. Earlier ones, which may be edited, are renamed."""
    check_writable(out)
    earlier = {}
    with file_errors(out), replacing(out, THEMES) as replacement:
        for name, table in ((THEMES, themes), (TOPICS, topics)):
            content = csv_bytes(table.assign(format_version=FORMAT_VERSION))
            (replacement.draft / name).write_bytes(content)
            if (out / name).exists() and (out / name).read_bytes() != content:
                earlier[name] = spare_path(out / name).name
                shutil.copy2(out / name, replacement.draft / earlier[name])
        replacement.commit()
    for name, kept in earlier.items():
        log.note(f"The earlier '{name}' is kept as '{kept}'.")
    return out / THEMES


def read_themes(path: Path, log: Log) -> list[str]:
    """Return a table's `theme` column, or a text file's lines. A folder stands for its themes.csv."""
    path = path / THEMES if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"There is no themes file '{path}'. Check the path, or run `stylescope themes`.")
    with file_errors(path, "read"):
        limits.check_bytes(path, path.stat().st_size, _MOST_BYTES)
        cells = _lines(path) if path.suffix.lower() in (".txt", ".md", "") else _column(path, log)
    themes = [" ".join(text.split()) for text in map(label_text, cells) if re.search(r"\w", text)]
    if not themes:
        raise InputError(f"'{path}' holds no theme. Write one on each line.")
    if repeated := [theme for theme, times in Counter(themes).items() if times > 1]:
        log.warn(f"'{path}' repeats {listing(repeated)}, which counts once. For more texts, set repeats=.")
    return list(dict.fromkeys(themes))


def _lines(path: Path) -> list[str]:
    lines = [line.strip() for line in Decoder(None).read(path).splitlines() if line.strip()]
    if lines and fold(lines[0].split("\t")[0]) in _HEADERS:
        if "\t" in lines[0]:
            return _column(path, Log())  # A spreadsheet's "Unicode text".
        lines.pop(0)
    return [_LIST_MARK.sub("", line) for line in lines if not line.startswith("#")]


def _column(path: Path, log: Log) -> list[str]:
    table = read_table(path, _HEADERS, Decoder(None), log).rename(columns=fold)
    found = [name for name in table if name in _HEADERS]
    if len(found) != 1:
        raise InputError(
            f"'{path}' needs one column called 'theme'; it has {listing(table)}. Add that header, or save "
            "the themes as a .txt file, one to a line."
        )
    versions = [re.match(r"\d*", label_text(cell))[0] for cell in table.get("formatversion", [])]  # type: ignore[index]
    if any(int(version or 0) > FORMAT_VERSION for version in versions):
        raise InputError(
            f"'{path}' was written by a newer stylescope. Upgrade, or keep its theme column alone."
        )
    return list(table[found[0]])
