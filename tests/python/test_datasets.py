import os
import shutil
import tarfile

import h5py
import headrace as hr
import numpy as np
import pytest
from PIL import Image
from support import CROP, epoch


def whole(data, pipeline=""):
    return next(iter(hr.Loader(hr.DataStream(data, hr.SequentialScheme(len(data))) | pipeline)))


def keys(data):
    return [data.key(index) for index in range(len(data))]


def test_images_come_with_pillows_pixels_and_their_classes(pets):
    data = hr.open(pets)
    assert (len(data), data.schema.classes) == (12, ("cat", "dog"))
    assert data.schema["features"] == hr.SourceSpec("features", np.uint8, (3, None, hr.varying))
    batch = whole(data)
    assert list(batch) == list(data.schema) == ["features", "targets"]
    rows = zip(batch.example_keys(), batch.ragged("features"), batch["targets"], strict=True)
    for key, image, target in rows:
        assert np.array_equal(image.transpose(1, 2, 0), Image.open(pets / key))
        assert key.startswith(data.schema.classes[target])


def test_an_index_gives_an_example_and_a_slice_a_subset(pets):
    data = hr.open(pets)
    for index in [0, np.int64(7), -1]:
        example, key = data[index], data.key(index)
        assert np.array_equal(example["features"].transpose(1, 2, 0), Image.open(pets / key))
        assert key.startswith(data.schema.classes[example["targets"]])
    assert (keys(data[2:-7]), keys(data[10:99])) == (keys(data)[2:5], keys(data)[10:])
    for index, kind in [(12, IndexError), (-13, IndexError), (0.5, TypeError)]:
        with pytest.raises(kind):
            data[index]
    assert (keys(data[::5]), keys(data[::-1])) == (keys(data)[::5], keys(data)[::-1])


def test_a_loop_gives_each_example_in_order():
    data = hr.CustomDataset(range(3))
    assert list(data) == [{"features": 0}, {"features": 1}, {"features": 2}]
    assert list(data[2:1]) == []


def test_a_subclass_whose_items_no_loader_would_read_is_refused():
    with pytest.raises(TypeError, match=r"Doubled: .*CustomDataset"):

        class Doubled(hr.ArrayDataset):
            def __getitem__(self, index):
                return 2 * super().__getitem__(index)["features"]


def test_each_format_of_images_has_a_class(pets, tmp_path):
    (tmp_path / "list.csv").write_text("kind,file\nb,cat.0.jpg\na,dog.0.jpg\n")
    listed = hr.ImageList(tmp_path / "list.csv", path_column="file", label_column="kind", root=pets)
    assert whole(listed)["targets"].tolist() == [1, 0]
    assert hr.ImageFolder(str(pets), classes=["dog", "cat"]).schema.classes == ("dog", "cat")
    shutil.copytree(pets, tmp_path / "kaggle/train")
    assert sorted(keys(hr.DogsVsCats(tmp_path / "kaggle"))) == sorted(keys(hr.open(pets)))
    with tarfile.open(tmp_path / "shard.tar", "w") as shard:
        shard.add(pets / "cat.0.jpg", "first.jpg")
    assert whole(hr.WebDataset([tmp_path / "shard.tar"]))["features"][0].shape == (3, 30, 60)


def test_open_takes_a_lists_root_and_its_column_of_paths(pets, tmp_path):
    file = tmp_path / "list.csv"
    file.write_text("path,other,label\ncat.0.jpg,cat.1.jpg,b\ndog.0.jpg,dog.1.jpg,a\n")
    for column, names in [("", ["cat.0.jpg", "dog.0.jpg"]), ("other", ["cat.1.jpg", "dog.1.jpg"])]:
        data = hr.open(file, root=pets, path_column=column)
        assert keys(data) == names
        np.testing.assert_equal(list(data), list(hr.ImageFiles(names, [1, 0], root=pets)))
    with pytest.raises(hr.UsageError, match="root also serves a list"):
        hr.open(pets, root=pets)


def test_a_tables_options_may_be_keywords_which_overrule_the_table(tmp_path):
    file = tmp_path / "t.csv"
    file.write_text("price;size;town\n" + "10.5;1;a\n20.5;3;b\n" * 4)
    table = hr.TableOptions(target="size", text_columns="size")
    for opener in [hr.open, hr.TableDataset]:
        data = opener(file, table=table, target="price")
        assert hr.account(data).target == "price"
        assert data.schema["texts"].columns == ("size", "town")
        with pytest.raises(TypeError, match="unexpected keyword argument 'traget'"):
            opener(file, traget="price")


def test_web_dataset_takes_a_pattern_unless_a_file_has_that_name(pets, tmp_path):
    for name in ["0", "1", "{1..2}"]:
        with tarfile.open(tmp_path / f"{name}.tar", "w") as shard:
            shard.add(pets / "cat.0.jpg", f"{name[0]}.jpg")
    assert keys(hr.WebDataset(tmp_path / "{0..1}.tar")) == ["0", "1"]
    assert keys(hr.WebDataset(tmp_path / "{1..2}.tar")) == ["{"]


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int32])
def test_whole_numbers_of_any_type_count_an_arrays_classes(dtype):
    data = hr.ArrayDataset({"targets": np.array([1, 0], dtype)}, classes=["a", "b"])
    assert (hr.labels(data).dtype, hr.labels(data).tolist()) == (np.int64, [1, 0])
    with pytest.raises(hr.UsageError, match="int64"):
        hr.ArrayDataset({"targets": [0.5, 1]}, classes=["a", "b"])


def test_an_idx_files_labels_may_be_given_names(tmp_path):
    file = tmp_path / "y.idx"
    file.write_bytes(bytes([0, 0, 8, 1, 0, 0, 0, 2, 2, 1]))
    data = hr.IdxDataset(file, file, classes=["a", "b"], first_label=1)
    assert (data.schema.classes, hr.labels(data).tolist()) == (("a", "b"), [1, 0])


def test_a_data_sets_contact_sheet_is_that_of_a_shuffled_stream(pets):
    data = hr.open(pets)
    stream = hr.DataStream(data, hr.ShuffledScheme(4))
    assert hr.contact_sheet(data, examples=4) == hr.contact_sheet(stream, examples=4)


def test_each_format_of_arrays_has_a_class(tmp_path):
    values = np.arange(6, dtype=np.uint8).reshape(3, 2)
    np.save(tmp_path / "x.npy", values)
    (tmp_path / "x.idx").write_bytes(bytes([0, 0, 8, 2, 0, 0, 0, 3, 0, 0, 0, 2, *values.flat]))
    with h5py.File(tmp_path / "x.hdf5", "w") as file:
        file["features"] = values
        fields = [("split", "S5"), ("source", "S8"), ("start", int), ("stop", int)]
        fields += [("indices", h5py.ref_dtype), ("available", bool), ("comment", "S1")]
        row = ("train", "features", 0, 3, h5py.Reference(), True, ".")
        file.attrs["split"] = np.array([row], fields)
    for kind, name in [(hr.NpyDataset, "npy"), (hr.IdxDataset, "idx"), (hr.H5PYDataset, "hdf5")]:
        assert np.array_equal(whole(kind(tmp_path / f"x.{name}"))["features"], values)


def test_a_table_is_read_fitted_and_scaled(tmp_path):
    (tmp_path / "t.csv").write_text("price;size;town\n" + "10.5;1;a\n20.5;3;b\n" * 4)
    options = hr.TableOptions(target="price", task="regression", separator=";")
    data = hr.TableDataset(tmp_path / "t.csv", table=options)
    fitted = hr.fit(hr.Standardize() | hr.StandardizeTargets(), data)
    assert whole(data, fitted)["features"].ravel().tolist() == [-1, 1] * 4
    assert hr.target_scale(fitted) == hr.TargetScale(15.5, 5)
    assert {"size", "town"} <= {column.name for column in hr.choose_preprocessing(data).columns}
    again = hr.open(tmp_path / "t.csv", table=hr.TableOptions(layout=hr.table_layout(data)))
    assert again.schema == data.schema
    assert [column.is_text for column in hr.inspect(data).columns] == [False, False, True]

    (tmp_path / "t.svm").write_text("1 2:0.5 7:1\n0 3:2\n")
    weights = whole(hr.LibsvmDataset(tmp_path / "t.svm"))["wide_weights"]
    assert [row.tolist() for row in weights] == [[0.5, 1], [2]]


def test_a_name_that_is_not_utf8_goes_both_ways(pets, tmp_path):
    folder = tmp_path / os.fsdecode(b"\xff")
    folder.mkdir()
    shutil.copy(pets / "cat.0.jpg", folder / os.fsdecode(b"cat.\xe9.jpg"))
    assert (folder / whole(hr.open(folder)).example_keys()[0]).exists()


def test_parts_of_a_data_set_keep_their_keys():
    data = hr.ArrayDataset({"features": np.arange(10)})
    train, valid = hr.split(data, valid_fraction=0.3, seed=2)
    assert len(valid) == 3
    assert sorted(keys(hr.concatenate([train, valid]))) == keys(data)
    assert keys(hr.ignore_orientation(hr.subset(data, 2, 4))) == ["2", "3"]
    assert sorted(key for fold in hr.k_fold(data) for key in keys(fold.valid)) == keys(data)


def test_each_scheme_takes_its_options():
    data = hr.ArrayDataset(
        {"features": np.arange(5), "targets": [0, 0, 0, 0, 1]}, classes=["a", "b"]
    )

    def order(scheme, **options):
        return epoch(hr.DataStream(data, scheme, **options))

    assert order(hr.SequentialScheme(2, drop_last=True)) == [[0, 1], [2, 3]]
    assert order(hr.SequentialScheme(), shard=hr.Shard(1, 2, remainder="pad")) == [[3, 4, 0]]
    assert order(hr.ShuffledScheme(), seed=1) != order(hr.ShuffledScheme(), seed=2)
    assert sorted(*order(hr.BlockShuffledScheme(block_size=2, blocks_mixed=1))) == [0, 1, 2, 3, 4]
    assert order(hr.WeightedScheme(weights=np.eye(5)[3], examples_per_epoch=2)) == [[3, 3]]
    assert order(hr.ClassBalancedScheme(examples_per_epoch=8))[0].count(4) == 4


def test_a_pack_gives_the_same_batches(pets, tmp_path):
    done = []
    report = hr.pack(hr.open(pets), tmp_path / "pets.hrp", on_progress=done.append)
    assert (report.examples, done[-1]) == (12, 12)
    assert report.bytes == (tmp_path / "pets.hrp").stat().st_size
    packed, plain = (whole(hr.open(path), CROP) for path in [tmp_path / "pets.hrp", pets])
    assert np.array_equal(packed["features"], plain["features"])


def test_a_bad_file_is_named_or_skipped(pets, tmp_path):
    folder = shutil.copytree(pets, tmp_path / "pets")
    (folder / "cat.0.jpg").write_bytes((pets / "cat.0.jpg").read_bytes()[:700])
    data = hr.open(folder)
    with pytest.raises(hr.DataError, match=r"cat\.0\.jpg"):
        whole(data)
    told = []
    stream = hr.DataStream(data, hr.SequentialScheme(), on_error="skip")
    assert [batch.size for batch in hr.Loader(stream, on_bad_example=told.append)] == [11]
    report = hr.inspect(data)
    assert [bad.key for bad in told + report.bad] == ["cat.0.jpg"] * 2
    assert "cat.0.jpg" in str(report)
