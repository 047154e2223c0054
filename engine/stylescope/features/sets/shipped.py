"""Word lists that other packages ship."""

from importlib.metadata import distribution
from pathlib import Path


def shipped_lines(package: str, file: str) -> list[str]:
    """Read a package's data file without importing the package, whose code may reach for the network."""
    return Path(str(distribution(package).locate_file(f"{package}/{file}"))).read_text("utf-8").splitlines()
