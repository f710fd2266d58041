import headrace as hr
import numpy as np
import pytest
from arrow_support import assert_alike, encoded, passed_over, picture, planes, sources, whole

import datasets
from datasets import ClassLabel, Dataset, DatasetDict, Features, Image, List, Value

NAMES = ["zebra", "ant", "null"]


def pets(labels):
    images = [{"bytes": encoded(row), "path": f"{row}.png"} for row in range(len(labels))]
    features = Features({"image": Image(), "label": ClassLabel(names=NAMES)})
    return Dataset.from_dict({"image": images, "label": labels}, features)


def assert_gives_its_rows(theirs):
    batch = whole(hr.open(theirs))
    np.testing.assert_equal(batch["features"], [planes(row["image"]) for row in theirs])
    assert batch["targets"].tolist() == list(theirs["label"])


def test_images_have_pillows_pixels_and_the_metadatas_classes():
    theirs = pets([0, 1, 2, 1])
    data = hr.ArrowDataset(theirs)
    assert sources(data) == ["features: uint8 (3, ?, ?)", "targets: int64 ()"]
    assert list(data.schema.classes) == NAMES
    assert_gives_its_rows(theirs)


def test_the_rows_are_those_that_the_data_set_stands_for(tmp_path):
    pets([0, 1, 2] * 4).save_to_disk(tmp_path, num_shards=3)
    theirs = datasets.load_from_disk(tmp_path)
    for view in [
        theirs.shuffle(seed=1),
        theirs.select([5, 5, 11, 0]),
        theirs.select(range(3, 9)),
        theirs.shuffle(seed=2).filter(lambda label: label != 1, input_columns="label"),
        theirs.train_test_split(0.25, seed=3)["test"],
        datasets.concatenate_datasets([theirs.shuffle(seed=4), theirs.shard(2, 1)]),
    ]:
        assert_gives_its_rows(view)


def test_a_table_is_surveyed_on_its_own_rows_only(tmp_path):
    theirs = Dataset.from_dict({"x": [1, float("inf"), 3, 4], "y": ["b", "odd", "a", "b"]})
    theirs = theirs.select([3, 0, 2])
    theirs.to_csv(tmp_path / "rows.csv")
    assert_alike(hr.open(theirs), hr.open(tmp_path / "rows.csv"))


def test_minus_one_is_no_label():
    data = hr.open(pets([0, -1, 1]))
    with pytest.raises(hr.DataError, match="row 1: the label is missing"):
        whole(data)
    with hr.Loader(hr.DataStream(data, hr.SequentialScheme(3), on_error="skip")) as loader:
        assert [batch["targets"].tolist() for batch in loader] == [[0, 1]]

    unlabelled = hr.open(pets([-1, -1]))
    assert "targets" not in unlabelled.schema
    assert passed_over(unlabelled) == ["the target 'label', which is empty"]


def test_class_labels_serve_a_table():
    features = Features({"x": Value("int8"), "kind": ClassLabel(names=NAMES), "y": Value("int8")})
    theirs = Dataset.from_dict({"x": [1, 2, 3], "kind": [2, 0, -1], "y": [0, 1, 0]}, features)
    with pytest.raises(hr.DataError, match="could be the column 'kind' or 'y'"):
        hr.open(theirs)

    data = hr.open(theirs, table=hr.TableOptions(target="kind"))
    assert (list(data.schema.classes), hr.labels(data[:2]).tolist()) == (NAMES, [2, 0])
    with pytest.raises(hr.DataError, match="row 2: the label is missing"):
        data[2]
    keys = whole(hr.open(theirs, table=hr.TableOptions(target="y")))["texts"]
    assert (keys[:, 0] != 0).tolist() == [True, True, False]


def test_two_class_labels_are_a_question():
    theirs = pets([0, 1]).rename_column("label", "fine")
    theirs = theirs.add_column("coarse", [1, 0], feature=ClassLabel(names=["p", "q"]))
    with pytest.raises(hr.DataError, match="could be the column 'fine' or 'coarse'"):
        hr.open(theirs)
    data = hr.open(theirs, table=hr.TableOptions(target="coarse"), classes=["q", "p"])
    assert hr.labels(data).tolist() == [0, 1]


def test_a_dataset_dict_opens_a_split_with_the_training_splits_classes():
    def part(labels):
        return pets([0] * len(labels)).remove_columns("label").add_column("label", labels)

    splits = DatasetDict(train=part(["cat", "dog", "emu"]), validation=part(["emu"]))
    assert len(hr.open(splits)) == 3
    valid = hr.open(splits, split="valid")
    assert (hr.account(valid).split, hr.account(valid).splits) == ("validation", [*splits])
    assert hr.labels(valid).tolist() == [2]
    with pytest.raises(hr.UsageError, match="no split 'test', only train, validation"):
        hr.open(splits, split="test")

    rows = Dataset.from_dict({"x": [1, 2], "y": ["a", "b"]})
    tables = DatasetDict(train=rows, test=rows.select([1]))
    assert hr.labels(hr.open(tables, split="test")).tolist() == [1]


def test_a_transform_is_refused_and_a_format_picks_columns():
    theirs = pets([0, 1])
    with pytest.raises(hr.UsageError, match=r"transform of its own.*with_format\(None\)"):
        hr.open(theirs.with_transform(lambda batch: batch))
    assert len(hr.open(theirs.with_transform(lambda batch: batch).with_format(None))) == 2
    assert "targets" not in hr.open(theirs.with_format("numpy", columns=["image"])).schema


def test_rows_may_have_only_a_path(tmp_path):
    picture(1).save(tmp_path / "1.png")
    paths = [str(tmp_path / "1.png"), str(tmp_path / "gone.png")]
    images = [{"bytes": encoded(0), "path": None}, *paths, None]
    data = hr.open(Dataset.from_dict({"image": images}, Features({"image": Image()})))

    np.testing.assert_equal(whole(data[:2])["features"], [planes(picture(0)), planes(picture(1))])
    with pytest.raises(hr.IoError, match=r"gone\.png"):
        data[2]
    with pytest.raises(hr.DataError, match="row 3: the column 'image' is null"):
        data[3]


def test_masks_modes_arrays_and_captions_become_sources():
    mask = picture(1, "P")
    grid = np.arange(6, dtype=np.int32).reshape(2, 3)
    row = {"image": picture(0), "annotation": mask, "grid": grid, "text": "a cat", "label": [1, 0]}
    features = {
        "image": Image(mode="L"),
        "annotation": Image(),
        "grid": datasets.Array2D((2, 3), "int32"),
        "text": Value("string"),
        "label": List(ClassLabel(names=NAMES)),
    }
    data = hr.open(Dataset.from_list([row], Features(features)))

    example = data[0]
    assert (data.schema["annotation"].kind, list(data.schema.classes)) == ("mask", NAMES)
    np.testing.assert_allclose(example["features"][0], picture(0, "L"), atol=1)
    np.testing.assert_equal(example["annotation"][0], np.asarray(mask))
    np.testing.assert_equal(example["grid"], grid)
    assert (bytes(example["text"]), example["targets"].tolist()) == (b"a cat", [1, 0])


def test_flattened_objects_are_sources_and_no_note_beside_them_is_the_target():
    objects = [{"bbox": [[1.0, 2, 3, 4]]}, {"bbox": []}]
    theirs = Dataset.from_dict({"image": [encoded(0)] * 2, "width": [32, 32], "objects": objects})
    data = hr.open(theirs.flatten())
    assert sources(data) == ["features: uint8 (3, ?, ?)", "objects.bbox: float64 (?, 4)"]
    assert passed_over(data) == ["the column 'width'"]
