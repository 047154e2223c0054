import hashlib
import os
import pickle
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from stylescope.corpus import download, load_corpus
from stylescope.corpus.pickles import read_matrix
from stylescope.runtime.errors import InputError
from stylescope.runtime.log import Log

MATRIX = np.arange(6.0).reshape(2, 3)
PICKLE = "Embeddings/STYLE_REF/CELINE_REF/maker_tiny_embeddings.pkl"


@pytest.fixture
def release(write):
    """The released layout with two texts a group. A text's vector and Entropy both hold its number."""
    groups = [("Tuffery", "No", "TUFFERY_REF")]
    for author in ("Celine", "Proust", "Yourcenar"):
        groups.append((author, "No", f"STYLE_REF/{author}_REF".upper()))
        groups += [
            (author, llm, f"STYLE_GEN/{author}_{llm}_GEN".upper()) for llm in ("gpt", "mistral", "gemini")
        ]
    files, rows = {}, []
    for author, llm, folder in groups:
        numbers = np.array([[len(rows)], [len(rows) + 1]], dtype=float)
        files[f"Embeddings/{folder}/maker_tiny_embeddings.pkl"] = pickle.dumps(numbers)
        for place, stem in enumerate("ab"):
            name = f"{author.lower()}_{stem}.txt" if llm == "No" else f"{stem}.txt"
            rows.append({"author": author, "genAI": llm, "text_id": place, "id": name, "Indexes": len(rows)})
            if llm != "No":
                files[f"Texts/{folder}/{name}"] = f"Texte {len(rows)}"
    root = write(files, "release")
    (root / "Results").mkdir()
    sheet = pd.DataFrame(rows[::-1]).assign(Structural=1, TAG=1, Letters=1, NER=1, Punctuation=1)
    sheet.to_excel(root / "Results/stylo_terreau_df.xlsx")
    return root


@pytest.fixture
def served(release, monkeypatch, tmp_path):
    """Serve `release` on loopback in place of the real host. Gives the list of paths requested."""
    requested = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requested.append(self.path[1:])

    files = [path for path in release.rglob("*") if path.is_file()]
    sums = {
        path.relative_to(release).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest() for path in files
    }
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=release)) as server:
        server.socket.listen(32)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "BASE_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(download, "checksums", lambda: sums)
        monkeypatch.setattr(download, "RETRIES", 0)
        monkeypatch.chdir(tmp_path)
        yield requested
        server.shutdown()


def test_rows_vectors_and_features_line_up(release):
    corpus = load_corpus(release)
    assert list(corpus.table["group"][::2][:7]) == [
        "Tuffery", "Proust", "Celine", "Yourcenar", "Proust_mistral", "Proust_gemini", "Proust_gpt"
    ]  # fmt: skip
    assert corpus.table.loc[9, ["id", "source"]].tolist() == [
        "STYLE_GEN/PROUST_MISTRAL_GEN/b",
        "TUFFERY_REF/b",
    ]
    assert_array_equal(corpus.vectors["tiny"].ravel(), corpus.features["Entropy"])


def test_given_features_replace_the_released_ones(release, tmp_path):
    load_corpus(release).table[["id"]].assign(mine=1.0).to_csv(tmp_path / "f.csv", index=False)
    corpus = load_corpus(release, features=tmp_path / "f.csv")
    assert (list(corpus.features), list(corpus.vectors)) == (["mine"], ["tiny"])


@pytest.mark.parametrize("content", [None, pickle.dumps(MATRIX), pickle.dumps(np.array([[np.nan], [1.0]]))])
def test_a_missing_or_wrong_pickle_is_named(release, content):
    (release / PICKLE).unlink()
    if content:
        (release / PICKLE).write_bytes(content)
    with pytest.raises(InputError, match=r"CELINE_REF.maker_tiny"):
        load_corpus(release)


@pytest.mark.parametrize("protocol", [3, 4, 5])
@pytest.mark.parametrize("matrix", [MATRIX, np.asfortranarray(MATRIX), MATRIX.astype(">f4")])
def test_plain_arrays_unpickle(tmp_path, protocol, matrix):
    (tmp_path / "m.pkl").write_bytes(pickle.dumps(matrix, protocol))
    assert_array_equal(read_matrix(tmp_path / "m.pkl"), MATRIX)


def test_other_pickles_are_refused_before_they_run(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    others = [MakesFolder(), np.array([[MakesFolder()]]), MATRIX.astype(object), [MATRIX], MATRIX[0]]
    for content in [*map(pickle.dumps, others), pickle.dumps(MATRIX)[:-9], b""]:
        (tmp_path / "m.pkl").write_bytes(content)
        with pytest.raises(InputError, match="refused"):
            read_matrix(tmp_path / "m.pkl")
    assert not (tmp_path / "ran").exists()


def test_download_shows_terms_then_fetches_only_what_is_lacking(served, release, tmp_path):
    log = Log()
    corpus = load_corpus("stylogen", cache=tmp_path / "cache", log=log)
    assert corpus.table.equals(load_corpus(release).table)
    assert "non-commercial research only" in log.notes[0]
    assert sorted(served) == sorted(download.checksums())
    served.clear()
    next((tmp_path / "cache").glob(f"*/{PICKLE}")).write_bytes(b"damaged")
    load_corpus("stylogen", cache=tmp_path / "cache")
    assert served == [PICKLE]


@pytest.mark.parametrize(("content", "cause"), [(b"changed", "checksum is wrong"), (None, "404")])
def test_a_failed_download_keeps_nothing_bad_and_resumes(served, release, tmp_path, content, cause):
    good = (release / PICKLE).read_bytes()
    (release / PICKLE).unlink()
    if content:
        (release / PICKLE).write_bytes(content)
    with pytest.raises(InputError, match=f"{PICKLE}.*{cause}"):
        load_corpus("stylogen", cache=tmp_path / "cache")
    (folder,) = (tmp_path / "cache").iterdir()
    kept = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    assert PICKLE not in kept
    (release / PICKLE).write_bytes(good)
    served.clear()
    load_corpus("stylogen", cache=tmp_path / "cache")
    assert set(served) == set(download.checksums()) - kept


def test_the_manifest_matches_the_release(data):
    sums = download.checksums()
    assert len(sums) == 13 * 13 + 864 + 1
    for name, checksum in sums.items():
        assert hashlib.sha256((data / "stylogen" / name).read_bytes()).hexdigest() == checksum


def test_the_release_is_read_as_its_authors_used_it(data):
    corpus = load_corpus(data / "stylogen")
    expected = pd.read_csv(data / "stylogen-expected/joint-umap2.csv", index_col="id")
    assert sorted(corpus.table["id"]) == sorted(expected.index)
    assert [*corpus.vectors, "all"] == list(expected)
    assert {vectors.dtype for vectors in corpus.vectors.values()} == {np.dtype("float64")}
    assert list(corpus.features) == ["Structural", "TAG", "Entropy", "Letters", "NER", "Punctuation"]
    imitations = corpus.table[corpus.table["generator"] != ""]
    assert list(imitations["text"]) == [
        (data / f"stylogen/Texts/{text_id}.txt").read_text(encoding="utf-8") for text_id in imitations["id"]
    ]
    # The published entropy of a text of one word is zero, so the sheet's rows are joined rightly.
    assert corpus.table["id"][corpus.features["Entropy"].idxmin()].endswith(
        "PROUST_GPT_GEN/declaration_accident"
    )


def test_a_sheet_saved_again_keeps_its_order_or_is_refused(release):
    path, before = release / "Results/stylo_terreau_df.xlsx", load_corpus(release)
    sheet = pd.read_excel(path, index_col=0)
    sheet.assign(text_id=(sheet["text_id"] + 9).astype(str)).to_excel(path)
    assert list(load_corpus(release).table["id"]) == list(before.table["id"])
    sheet.assign(NER="1,5").to_excel(path)
    with pytest.raises(InputError, match="lacks a number"):
        load_corpus(release)


def test_given_vectors_join_the_released_ones(release):
    released = load_corpus(release).vectors["tiny"]
    vectors = load_corpus(release, vectors={"x": -released}).vectors
    assert list(vectors) == ["tiny", "x"]
    assert_array_equal(vectors["x"], -vectors["tiny"])
    assert_array_equal(load_corpus(release, vectors={"tiny": -released}).vectors["tiny"], -released)
