import pickle

import headrace as hr
import numpy as np
import pytest
import torch
from headrace.torch import DataLoader

IMAGES = np.random.default_rng(0).integers(0, 256, (4, 3, 20, 32), np.uint8)
NORMALIZE = hr.ScaleAndShift(1 / 255, 0) | hr.Normalize(
    [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
)


def whole(values, pipeline=""):
    data = values if isinstance(values, hr.Dataset) else hr.ArrayDataset({"features": values})
    return next(iter(hr.Loader(hr.DataStream(data, hr.SequentialScheme(len(data))) | pipeline)))


def test_float16_is_rounded_as_numpy_rounds():
    random = np.random.default_rng(0)
    doubles = random.normal(size=(2, 5000)) * 2.0 ** random.integers(-28, 18, 5000)
    with np.errstate(over="ignore"):
        for values in [doubles, doubles.astype(np.float32), doubles.astype(np.int32)]:
            halves = whole(values, hr.Cast(np.float16))["features"]
            assert halves.tobytes() == values.astype(np.float16).tobytes()
    fused = whole(IMAGES, NORMALIZE | hr.Cast("float16"))["features"]
    expected = whole(IMAGES, NORMALIZE)["features"].astype(np.float16)
    np.testing.assert_array_equal(fused, expected, strict=True)


def test_bfloat16_reaches_pytorch_rounded_as_it_rounds():
    expected = torch.from_numpy(whole(IMAGES, NORMALIZE)["features"]).bfloat16()
    data = hr.ArrayDataset({"features": IMAGES})
    ((loaded,),) = DataLoader(data, 4, transform=NORMALIZE | hr.Cast("bfloat16"))
    features = whole(IMAGES, NORMALIZE | hr.Cast(hr.bfloat16))["features"]
    shared = torch.from_dlpack(features)
    assert (features.dtype, shared.data_ptr()) == (hr.bfloat16, features.ctypes.data)
    for tensor in [loaded, shared]:
        assert tensor.dtype == torch.bfloat16
        assert torch.equal(tensor, expected)
    assert torch.equal(torch.from_dlpack(features[:, ::2]), expected[:, ::2])


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "bool"])
def test_a_type_passes_through_your_own_code_packs_and_pickles(dtype, tmp_path):
    values = np.array([[0, 1, 1], [1, 0, 0]], np.float32)
    batch = whole(values, hr.Cast(dtype) | hr.Mapping(lambda row: row[::-1]))
    assert f"features: {dtype} (2, 3)" in repr(pickle.loads(pickle.dumps(batch)))
    schema = hr.Schema([hr.SourceSpec("features", dtype, [3])])
    hr.pack(hr.CustomDataset(batch["features"], schema), tmp_path / "values.hrp")
    packed = hr.open(tmp_path / "values.hrp")
    assert (packed.schema, str(packed.schema)) == (schema, f"features: {dtype} (3)")
    assert packed[1]["features"].dtype == batch["features"].dtype
    assert np.array_equal(whole(packed, "cast(float32)")["features"], values[:, ::-1])


def test_ragged_rows_and_padding_masks_can_be_bool():
    rows = hr.RaggedArray.from_rows([[0.0, 2.0], [0.5]])
    assert whole(rows, "cast(bool)")["features"].values.tolist() == [False, True, True]
    mask = whole(rows, hr.Padding(mask_dtype=bool))["features_mask"]
    np.testing.assert_array_equal(mask, np.array([[True, True], [True, False]]), strict=True)
    ((tensors,),) = DataLoader(hr.ArrayDataset({"features": rows}), 2, transform="cast(bfloat16)")
    assert [tensor.float().tolist() for tensor in tensors] == [[0, 2], [0.5]]


def test_arrays_of_bools_are_uint8_unless_a_schema_declares_them():
    flags = np.array([[True, False]])
    for data in [
        hr.ArrayDataset({"features": flags}),
        hr.ArrayDataset({"features": hr.RaggedArray.from_rows(flags)}),
        hr.CustomDataset(flags),
    ]:
        assert data.schema["features"].dtype == np.uint8
    # Pillow has given such arrays, whose true is 255.
    odd = np.array([[255, 0]], np.uint8).view(bool)
    declared = hr.CustomDataset(odd, hr.Schema([hr.SourceSpec("features", bool, [2])]))
    assert whole(declared, "cast(int32)")["features"].tolist() == [[1, 0]]


def test_the_trainer_says_how_to_give_it_floats():
    data = hr.ArrayDataset({"features": np.ones((2, 3), np.float16), "targets": np.ones(2, "f4")})
    with pytest.raises(hr.UsageError, match=r"float16, not float32; add cast\(float32\)"):
        hr.Trainer("linear", data.schema)
