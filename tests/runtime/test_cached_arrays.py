import numpy as np
import pytest

from stylescope.runtime.cache import Cache
from stylescope.runtime.cached_arrays import arrays_key, cached_arrays, load_arrays, save_arrays


def test_arrays_are_computed_once(tmp_path):
    calls = []

    def compute():
        calls.append(1)
        return {"points": np.arange(6, dtype=np.float32).reshape(3, 2), "names": np.array(["é", "b"])}

    first, second = (cached_arrays(Cache(tmp_path), "maps", "key", compute) for _ in range(2))
    assert len(calls) == 1
    for name, array in first.items():
        np.testing.assert_array_equal(second[name], array, strict=True)
    cached_arrays(None, "maps", "key", compute)
    assert len(calls) == 2


def test_a_key_follows_values_shape_and_type_but_not_the_order_in_memory():
    values = np.arange(6).reshape(3, 2)
    others = [values + 1, values.reshape(2, 3), values.view(float), values.astype(str).astype(object)]
    assert len({arrays_key(array, 0) for array in [values, *others]} | {arrays_key(values, 1)}) == 6
    assert arrays_key(np.asfortranarray(values), 0) == arrays_key(values, 0)


def test_objects_are_never_pickled(tmp_path):
    with pytest.raises(ValueError, match="allow_pickle"):
        save_arrays(Cache(tmp_path), "maps", "key", {"names": np.array([{}], object)})
    assert load_arrays(Cache(tmp_path), "maps", "key") is None
