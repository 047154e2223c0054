"""Find, fetch and load a language's spaCy pipeline. Only loading imports spaCy."""

import os
from collections.abc import Collection
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import BadZipFile

from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log

VERSION = "3.8.0"
_RELEASES = "https://github.com/explosion/spacy-models/releases/download"
TIMEOUT_SECONDS = 10
_NEWS = "ca da de el es fi fr hr it ja ko lt mk nb nl pl pt ro ru sl sv uk"
PIPELINES = {"en": "en_core_web_sm", "zh": "zh_core_web_sm"} | {
    language: f"{language}_core_news_sm" for language in _NEWS.split()
}
SHA256 = {
    "en_core_web_sm": "1932429db727d4bff3deed6b34cfc05df17794f4a52eeb26cf8928f7c1a0fb85",
    "fr_core_news_sm": "7d6ad14cd5078e53147bfbf70fb9d433c6a3865b695fda2657140bbc59a27e29",
}


class PipelineUnavailable(Exception):
    """No pipeline can be used. The message gives the cause and the remedy."""


def pipeline_folder(language: str, download_dir: Path, log: Log) -> Path:
    """Return the folder to load, named for the pipeline and its version."""
    if language not in PIPELINES:
        raise PipelineUnavailable(
            f"spaCy has no trained pipeline for language '{language}', only for "
            f"{listing(sorted(PIPELINES), len(PIPELINES))}. Set language= if this is the wrong language, "
            "or give your own measures with --features."
        )
    name = PIPELINES[language]
    if installed := installed_folder(name):
        return installed
    folder = download_dir / "spacy" / f"{name}-{VERSION}"
    if not folder.is_dir():
        with log.stage(f"Fetching {name}"):
            _fetch(name, folder)
    return folder


def installed_folder(name: str) -> Path | None:
    """Return where the pipeline is installed as a package, if it is and in the version that we use."""
    package = find_spec(name)
    if package is None or package.origin is None:
        return None
    folder = Path(package.origin).with_name(f"{name}-{VERSION}")
    return folder if folder.is_dir() else None


def load_pipeline(folder: Path, exclude: Collection[str]) -> Any:
    """Return spaCy's `Language` for a pipeline, without the components in `exclude`."""
    import spacy

    try:
        return spacy.load(folder, exclude=list(exclude))
    except ImportError as error:
        # Chinese and Japanese need a tokeniser of their own, and spaCy's message says how to install it.
        raise PipelineUnavailable(f"spaCy's pipeline {folder.name} needs another package. {error}") from None
    except (OSError, ValueError) as error:
        raise PipelineUnavailable(
            f"spaCy's pipeline in '{folder}' cannot be loaded ({error}). Delete that folder and run again."
        ) from None


def _fetch(name: str, folder: Path) -> None:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    releases = os.environ.get("STYLESCOPE_SPACY_URL", _RELEASES).rstrip("/")
    url = f"{releases}/{folder.name}/{folder.name}-py3-none-any.whl"
    if releases == "off":
        raise _missing(name, "STYLESCOPE_SPACY_URL is off")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Unpacked aside and renamed, so that an interrupted run leaves no half of a pipeline.
        with TemporaryDirectory(dir=folder.parent) as scratch:
            downloader, unzip = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS), pooch.Unzip(extract_dir=".")
            pooch.retrieve(url, SHA256.get(name), path=scratch, downloader=downloader, processor=unzip)
            Path(scratch, name, folder.name).rename(folder)
    except (OSError, ValueError, BadZipFile) as error:
        if folder.is_dir():
            return  # Another run fetched it meanwhile.
        raise _missing(name, _cause(error)) from error


def _missing(name: str, cause: str) -> PipelineUnavailable:
    return PipelineUnavailable(
        f"spaCy's pipeline {name} is not installed and could not be fetched ({cause}). Run again when "
        f"online, or install it in stylescope's environment with: python -m spacy download {name}"
    )


def _cause(error: BaseException) -> str:
    """Return the innermost error, which says "Connection refused" where outer ones fill a paragraph."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(error)
