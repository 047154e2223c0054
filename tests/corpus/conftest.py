import pytest


@pytest.fixture
def write(tmp_path):
    """Write files from {path: text or bytes} into a folder, and return that folder."""

    def write_files(files, folder="corpus"):
        for name, content in files.items():
            path = tmp_path / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / folder

    return write_files
