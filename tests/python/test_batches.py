import gc
import pickle
import weakref

import headrace as hr
import numpy as np
import pytest
from support import epoch, numbers, two_classes

INTEGERS = [f"{sign}int{bits}" for sign in ["", "u"] for bits in [8, 16, 32, 64]]


def address(array):
    return array.__array_interface__["data"][0]


def first_batch(sources):
    return next(iter(hr.Loader(hr.DataStream(hr.ArrayDataset(sources), hr.SequentialScheme()))))


@pytest.mark.parametrize("dtype", [*INTEGERS, "float32", "float64"])
def test_a_source_is_a_numpy_array_of_its_type(dtype):
    values = np.arange(12, dtype=dtype).reshape(2, 3, 2)
    array = first_batch({"x": values})["x"]
    assert type(array) is np.ndarray
    assert array.dtype == dtype
    assert np.array_equal(array, values)


def test_an_array_is_the_buffer_that_the_library_holds():
    stream = two_classes()
    trainer = hr.Trainer("linear", stream.schema)
    batch = next(iter(hr.Loader(stream)))
    assert not batch["features"].flags.owndata
    assert len(np.unique(trainer.predict(batch), axis=0)) == batch.size
    # The trainer reads the C++ batch, and so sees this only if the two share memory.
    batch["features"][:] = 0
    assert len(np.unique(trainer.predict(batch), axis=0)) == 1


def test_dlpack_shares_the_buffer_and_keeps_it_alive():
    array = first_batch({"x": np.arange(4.0)})["x"]
    assert array.__dlpack_device__() == (1, 0)
    shared = np.from_dlpack(array)
    assert address(shared) == address(array)
    del array
    first_batch({"x": np.zeros(4)})
    assert shared.tolist() == [0, 1, 2, 3]


def test_arrays_that_are_kept_are_never_overwritten_and_outlive_the_loader():
    with hr.Loader(numbers(400), memory_budget=4 * hr.KiB) as loader:
        kept = [batch["features"][1:] for batch in loader]
        epoch(loader)
    assert np.concatenate(kept).tolist() == list(range(1, 400, 2))


def test_a_data_set_shares_your_array_for_as_long_as_it_lives():
    values = np.zeros(2)
    data = hr.ArrayDataset({"features": values})
    values[1] = 5
    watched = weakref.ref(values)
    del values
    assert epoch(hr.DataStream(data, hr.SequentialScheme())) == [[0, 5]]
    del data
    gc.collect()
    assert watched() is None


def test_arrays_in_any_layout_are_read_right():
    values = np.arange(24, dtype=np.int32).reshape(4, 6)
    unaligned = np.frombuffer(b"\0" + values.tobytes(), np.int32, offset=1).reshape(4, 6)
    constant = np.broadcast_to(7, (4, 2))
    for array in [values.T, values[::-1, ::2], values.astype(">i4"), unaligned, constant]:
        assert np.array_equal(first_batch({"x": array})["x"], array)
    assert first_batch({"x": [True, False]})["x"].tolist() == [1, 0]


def test_ragged_rows_come_as_values_offsets_and_shapes():
    batch = first_batch(
        {"ids": hr.RaggedArray.from_rows([[1, 2], np.zeros(0, int), [3]]), "y": [0] * 3}
    )
    ids = batch.ragged("ids")
    assert (ids.values.tolist(), ids.offsets.tolist()) == ([1, 2, 3], [0, 2, 2, 3])
    assert [row.tolist() for row in ids] == [[1, 2], [], [3]]
    with pytest.raises(hr.UsageError, match="'y' is dense"):
        batch.ragged("y")


def test_an_empty_row_leaves_the_type_of_the_others_alone():
    ids = hr.RaggedArray.from_rows([[], [2**60 + 1]])
    assert (ids.dtype, [row.tolist() for row in ids]) == (np.int64, [[], [2**60 + 1]])


def test_an_empty_batch_has_arrays_without_rows():
    data = hr.ArrayDataset({"features": np.ones((1, 3))})
    shard = hr.Shard(1, 2, remainder="allow_empty")
    (batch,) = hr.Loader(hr.DataStream(data, hr.SequentialScheme(), shard=shard))
    assert (batch.size, batch["features"].shape) == (0, (0, 3))


def test_a_batch_is_a_mapping_that_can_be_pickled():
    batch = first_batch({"x": [1, 2, 3], "y": [4, 5, 6]})
    assert (list(batch), batch.size, "z" in batch) == (["x", "y"], 3, False)
    assert pickle.loads(pickle.dumps(batch))["y"].tolist() == [4, 5, 6]
    with pytest.raises(KeyError, match=r"no source 'z', only \('x', 'y'\)"):
        batch["z"]
