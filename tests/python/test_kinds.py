"""Kinds, views, choices and functions of a whole example, from Python."""

import io
import pickle

import headrace as hr
import numpy as np
import pytest
from PIL import Image
from support import two_classes


def first_batch(data, pipeline):
    return next(iter(hr.Loader(hr.DataStream(data, hr.SequentialScheme(2)) | pipeline)))


def detections():
    return hr.ArrayDataset(
        {
            "image": np.zeros((2, 3, 16, 16), np.uint8),
            "bbox": hr.RaggedArray.from_rows([[[1, 2, 4, 5]], np.zeros((0, 4))]),
            "label": np.array([1, 1]),
        }
    )


def test_declared_boxes_follow_their_image_and_a_label_stays():
    data = hr.declare(detections(), "bbox", "boxes", box_format="xywh")
    assert (detections().schema["bbox"].kind, data.schema["bbox"].kind) == ("unknown", "boxes")
    assert data.schema["bbox"].belongs_to == "image"
    batch = first_batch(data, hr.RandomFlip(1) | hr.ScaleAndShift(1 / 255, 0))
    assert [rows.tolist() for rows in batch["bbox"]] == [[[11, 2, 15, 7]], []]
    assert batch["label"].tolist() == [1, 1]
    with pytest.raises(hr.UsageError, match="expected one of image, mask"):
        hr.declare(data, "bbox", "box")


def test_kinds_count_in_a_comparison_only_where_both_sides_have_one():
    plain, label = hr.SourceSpec("label", np.int64), detections().schema["label"]
    assert (plain, hash(plain)) == (label, hash(label))
    assert hr.SourceSpec("label", np.int64, kind="other") != label


def test_a_readers_mask_files_are_decoded_to_its_schema():
    classes = np.arange(12, dtype=np.uint16).reshape(3, 4) * 300
    file = io.BytesIO()
    Image.fromarray(classes).save(file, "PNG")
    schema = hr.Schema([hr.SourceSpec("regions", np.int64, (None, None), kind="mask")])
    found = hr.CustomDataset([(file.getvalue(),)], schema)[0]["regions"]
    assert (found.dtype, found.tolist()) == (np.int64, classes.tolist())


def test_views_and_choices_take_transformers_text_and_functions():
    brighten = hr.Mapping(lambda image: image + 1)
    views = hr.Views(hr.Sometimes(1, brighten), hr.OneOf("resize(4, 4)"), names=["a", "b"])
    del brighten
    batch = first_batch(hr.ArrayDataset({"features": np.zeros((2, 3, 8, 8), np.uint8)}), views)
    assert (batch["a"].min(), batch["b"].shape) == (1, (2, 3, 4, 4))
    choice = hr.OneOf(hr.Mixup(), hr.CutMix(), weights=[1, 3])
    assert str(pickle.loads(pickle.dumps(choice))) == "one_of(mixup, cut_mix, weights=[1, 3])"


def test_a_function_of_a_whole_example_sees_its_key_and_adds_sources():
    def count(example, context):
        return {"count": len(example["bbox"]), "label": example["label"] + int(context.key)}

    added = [hr.SourceSpec("count", np.int32)]
    batch = first_batch(
        detections(), hr.Mapping(count, whole_example=True, with_context=True, adds=added)
    )
    assert (batch["count"].tolist(), batch["label"].tolist()) == ([1, 0], [1, 2])
    with pytest.raises(TypeError, match="expected a dictionary of sources"):
        first_batch(detections(), hr.Mapping(lambda example: None, whole_example=True))


def test_a_checkpoint_keeps_the_kinds(tmp_path):
    loader = hr.Loader(two_classes() | "declare(targets, text)")
    trainer = hr.Trainer("linear", loader.stream.schema)
    hr.save_checkpoint(hr.take_checkpoint(trainer, loader), tmp_path / "saved")
    schema = hr.load_checkpoint(tmp_path / "saved").schema
    assert [source.kind for source in schema.sources] == ["other", "text"]
