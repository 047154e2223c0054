from stylescope.runtime.cache import Cache


def test_the_cache_can_be_measured_and_cleared(command, tmp_path):
    Cache(tmp_path / "store").put("vectors", {"key": bytes(2000)})
    assert "vectors: 1 entries, 2.0 kB" in command("cache", "cache=store")[1]
    assert command("cache", "cache=store", "--clear")[1] == "store: 0 bytes\n"
    (pipeline := tmp_path / "store/spacy/en").mkdir(parents=True)
    (pipeline / "weights").write_bytes(bytes(3000))
    assert "kept by --clear: store/spacy, 3.0 kB" in command("cache", "cache=store", "--clear")[1]
