"""Where stylescope's own files are."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def packaged_conf() -> Path:
    """The Hydra configs: beside the code in a checkout, inside the package in a wheel."""
    checkout = _PACKAGE.parents[1]
    return checkout / "conf" if _PACKAGE.parent.name == "engine" else _PACKAGE / "conf"


def default_cache() -> Path:
    """The user's cache folder, for vectors, parses and downloads."""
    from platformdirs import user_cache_path  # The analyses can be imported without it.

    return user_cache_path("stylescope", appauthor=False)
