"""Find a language's spaCy pipeline, or fetch it, without importing spaCy."""

import os
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log

VERSION = "3.8.0"
_RELEASES = "https://github.com/explosion/spacy-models/releases/download"
_TIMEOUT_SECONDS = 10
_NEWS = "ca da de el es fi fr hr it ja ko lt mk nb nl pl pt ro ru sl sv uk"
_PIPELINES = {"en": "en_core_web_sm", "zh": "zh_core_web_sm"} | {
    language: f"{language}_core_news_sm" for language in _NEWS.split()
}
_SHA256 = {
    "en_core_web_sm": "1932429db727d4bff3deed6b34cfc05df17794f4a52eeb26cf8928f7c1a0fb85",
    "fr_core_news_sm": "7d6ad14cd5078e53147bfbf70fb9d433c6a3865b695fda2657140bbc59a27e29",
}


class PipelineUnavailable(Exception):
    """No pipeline can be used. The message gives the cause and the remedy."""


def pipeline_folder(language: str, download_dir: Path, log: Log) -> Path:
    """The folder for `spacy.load`, named for the pipeline and its version."""
    if language not in _PIPELINES:
        raise PipelineUnavailable(
            f"spaCy has no trained pipeline for language '{language}', only for "
            f"{listing(sorted(_PIPELINES), len(_PIPELINES))}. Set language= if this is the wrong language, "
            "or give your own measures with --features."
        )
    name = _PIPELINES[language]
    if installed := installed_folder(name):
        return installed
    folder = download_dir / "spacy" / f"{name}-{VERSION}"
    if not folder.is_dir():
        with log.stage(f"Fetching {name}"):
            _fetch(name, folder)
    return folder


def installed_folder(name: str) -> Path | None:
    """Where the pipeline is installed as a package, if it is and in the version that we use."""
    package = find_spec(name)
    if package is None or package.origin is None:
        return None
    folder = Path(package.origin).with_name(f"{name}-{VERSION}")
    return folder if folder.is_dir() else None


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
            downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
            with ZipFile(
                pooch.retrieve(url, _SHA256.get(name), path=scratch, downloader=downloader)
            ) as wheel:
                wheel.extractall(scratch)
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
    """The innermost error, which says "Connection refused" where the outer ones fill a paragraph."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(error)
