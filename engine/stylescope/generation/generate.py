"""Sets a generation up: the templates, the themes, the chat model and the folder."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

from stylescope.corpus import Corpus, chunk_corpus
from stylescope.corpus.chunking import LONG_TEXT
from stylescope.corpus.generated import RECORDS, THEMES
from stylescope.generation.chat import Chat
from stylescope.generation.folder import Folder, check_usable
from stylescope.generation.job import Job
from stylescope.generation.plan import Inputs, plan_calls
from stylescope.generation.settings import GenerateConfig, ThemeConfig
from stylescope.generation.sources import choose_authors, choose_reference, texts_to_rewrite
from stylescope.generation.templates import Template, load_template
from stylescope.generation.themes import find_themes, read_themes, save_themes
from stylescope.runtime.errors import InputError, check_writable, file_errors, listing
from stylescope.runtime.log import Log
from stylescope.text.language import named_or_detected
from stylescope.text.words import word_totals

_ON_THEMES = ["plain", "imitate", "in_context"]


@contextmanager
def open_job(
    corpus: Corpus,
    config: GenerateConfig,
    out: Path,
    config_dir: Path | None,
    log: Log,
    *,
    dry_run: bool = False,
) -> Iterator[Job]:
    """Plan the calls, and hold the folder so that no other run repeats them. A dry run leaves it alone."""
    language = named_or_detected(config.language or corpus.language, list(corpus.table["text"]), log)
    reference = choose_reference(corpus.table, config.reference)
    authors = choose_authors(corpus.table, config.authors, reference)
    names = config.prompt or (["rewrite"] if reference and not config.themes else _ON_THEMES)
    templates = _templates(names, language, config_dir, log)
    if not authors and any(template.uses("author", "excerpt") for template in templates):
        raise InputError(f"The corpus has no author but the reference '{reference}'. Add one to imitate.")
    rewrites = any(template.uses("text") for template in templates)
    originals = _cut(corpus, texts_to_rewrite(corpus.table, reference) if rewrites else None, config)
    log.adopt(originals)
    sources = texts_to_rewrite(originals.table, reference).to_dict("records") if rewrites else []

    themed = any(template.uses("theme") for template in templates)
    themes = read_themes(Path(config.themes).expanduser(), log) if themed and config.themes else []
    if config.themes and not themed:
        log.warn(f"The themes are not used, since {listing(names)} has no {{theme}}. Choose another prompt=.")
    with file_errors(out):
        check_usable(out)
    chat = _open_chat(config, log)
    if not dry_run:
        chat.check()
    with nullcontext() if dry_run else _lock(out):
        with file_errors(out):
            folder = Folder(out, originals, language, log)
        if themed and not themes:
            search = ThemeConfig(authors=list(authors) or None, language=language, cache=config.cache)
            themes = _own_themes(corpus, search, out, log, save=not dry_run)
        calls = plan_calls(Inputs(corpus.table, authors, sources, themes, language), templates, config)
        yield Job(calls, chat, folder, config, log)


def _templates(names: list[str], language: str, config_dir: Path | None, log: Log) -> list[Template]:
    templates = [load_template(name, language, config_dir, log) for name in names]
    if len({template.name for template in templates}) < len(templates):
        raise InputError(f"Two of the prompts {listing(names)} have the same name. Rename one.")
    return templates


def _cut(corpus: Corpus, sources: pd.DataFrame | None, config: GenerateConfig) -> Corpus:
    """Return the corpus with its texts whole, for `run` to cut, unless a long one is to be rewritten."""
    long = sources is not None and word_totals(sources["text"]).max() > LONG_TEXT
    size = None if config.chunk_words == "auto" and not long else config.chunk_words
    return chunk_corpus(corpus, size, config.corpus)


def _open_chat(config: GenerateConfig, log: Log) -> Chat:
    if config.generator.vendor or config.generator.base_url:
        from stylescope.generation.hosted import HostedChat

        return HostedChat(config.generator, log)
    from stylescope.generation.local import LocalChat

    return LocalChat(config.generator, log)


def _lock(out: Path) -> AbstractContextManager[object]:
    check_writable(out / RECORDS)
    try:
        return FileLock(out / RECORDS / "lock").acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Another run is generating into '{out}'. Let it end, or choose another --out."
        ) from None


def _own_themes(corpus: Corpus, search: ThemeConfig, out: Path, log: Log, *, save: bool) -> list[str]:
    """Return the themes that the folder has, or else new ones, which it then keeps."""
    if (out / THEMES).exists():
        log.note(f"The themes are those of '{out / THEMES}'. Give others with --themes.")
        return read_themes(out / THEMES, log)
    log.note("No themes were given with --themes, so they are found as `stylescope themes` finds them.")
    themes, topics = find_themes(corpus, search, log)
    if save:
        save_themes(themes, topics, out, log)
    return list(themes["theme"])
