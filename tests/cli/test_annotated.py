"""Images with masks, boxes, tags and captions, in the layouts of public data sets."""

import io
import json
import subprocess
import tarfile

import numpy as np
import pytest
from PIL import Image


def save(path, number=0, size=(16, 12)):
    """Its level tells its number."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size, (10 * number,) * 3).save(path)


def save_mask(path, number):
    path.parent.mkdir(parents=True, exist_ok=True)
    mask = Image.new("P", (16, 12), number)
    mask.putpalette(list(range(255, 0, -1)) * 3)
    mask.save(path)


def write(path, *lines, end="\n", encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("".join(line + end for line in lines).encode(encoding))


def numbers(arrays, source="features", scale=10):
    rows = arrays[source].reshape(len(arrays["keys"]), -1)
    return np.round(rows[:, 0] / scale).astype(int).tolist()


@pytest.fixture
def classes(headrace):
    return lambda *given: json.loads(headrace("inspect", *given, "--json").stdout)["classes"]


PAIRS = {
    "plain": ("images/{}.jpg", "masks/{}.png"),
    "splits first": ("train/images/{}.jpg", "train/masks/{}.png"),
    "ade20k": ("images/training/{}.jpg", "annotations/training/{}.png"),
    "pets": ("images/Bengal_{}.jpg", "annotations/trimaps/Bengal_{}.png"),
    "voc": ("VOC2012/JPEGImages/{}.jpg", "VOC2012/SegmentationClass/{}.png"),
    "cityscapes": (
        "leftImg8bit/train/ulm/{}_leftImg8bit.png",
        "gtFine/train/ulm/{}_gtFine_labelIds.png",
    ),
    "carvana": ("train/car_{}.jpg", "train_masks/car_{}_mask.png"),
    "side by side": ("{}.png", "{}_mask.png"),
    "frames": ("JPEGImages/clip{}/0.jpg", "Annotations/clip{}/0.png"),
}


@pytest.mark.parametrize("layout", PAIRS)
def test_each_image_gets_its_own_mask(export, tmp_path, layout):
    for number in range(1, 5):
        save(tmp_path / PAIRS[layout][0].format(number), number)
        save_mask(tmp_path / PAIRS[layout][1].format(number), number)
    arrays = export(tmp_path, "--pipeline", "resize(8, 8)")
    assert numbers(arrays) == numbers(arrays, "mask", 1) == [1, 2, 3, 4]
    assert arrays["mask"].shape == (4, 1, 8, 8)
    assert "targets" not in arrays


def test_splits_stay_apart_and_what_lacks_a_mask_is_named(export, headrace, tmp_path):
    for number, split in enumerate(["train", "train", "train", "val", "test"]):
        save(tmp_path / split / f"images/{number % 3}.jpg", number)
        if number not in (2, 4):
            save_mask(tmp_path / split / f"masks/{number % 3}.png", number)
    assert numbers(export(tmp_path), "mask", 1) == [0, 1]
    assert numbers(export(tmp_path, "--split", "val"), "mask", 1) == [3]
    assert "mask" not in export(tmp_path, "--split", "test")
    assert numbers(export(tmp_path, "--task", "none")) == [0, 1, 2]
    assert "1 of 3 pictures, such as train/images/2.jpg" in headrace("inspect", tmp_path).stderr


def test_folders_of_other_names_pair_when_told(export, refusal, tmp_path):
    for number in range(3):
        save(tmp_path / f"photos/{number}.jpg", number)
        save_mask(tmp_path / f"truth/{number}.png", number)
    assert "--format masks" in refusal(tmp_path)
    assert numbers(export(tmp_path, "--format", "masks", "--target", "truth"), "mask", 1) == [
        0,
        1,
        2,
    ]


def voc_object(name, corners, difficult=0, inner=""):
    box = "".join(
        f"<{tag}> {at} </{tag}>"
        for tag, at in zip(["xmin", "ymin", "xmax", "ymax"], corners, strict=True)
    )
    start = f"<name>{name}</name>{inner}<difficult>{difficult}</difficult>"
    return f"<object>{start}<bndbox>{box}</bndbox></object>"


def test_pascal_voc_has_its_boxes_its_splits_and_a_choice(export, refusal, classes, tmp_path):
    hand = "<part><name>hand</name><bndbox><xmin>1</xmin></bndbox></part>"
    objects = [
        voc_object("dog", [1, 2, 8, 9], inner=hand) + voc_object("cat", [3, 3, 16, 12], 1),
        "",
        voc_object("ant", [2, 2, 4, 4]),
    ]
    for number, text in enumerate(objects):
        save(tmp_path / f"JPEGImages/{number}.jpg", number)
        write(
            tmp_path / f"Annotations/{number}.xml",
            '<?xml version="1.0"?>',
            f"<annotation>{text}</annotation>",
            encoding="utf-8-sig",
        )
    write(tmp_path / "ImageSets/Main/train.txt", "0", "1", end="\r\n")
    write(tmp_path / "ImageSets/Main/val.txt", "2")
    arrays = export(tmp_path)
    assert arrays["boxes"].reshape(-1, 4).tolist() == [[0, 1, 8, 9], [2, 2, 16, 12]]
    assert (arrays["targets"].tolist(), arrays["is_difficult"].tolist()) == ([2, 1], [0, 1])
    assert export(tmp_path, "--split", "val")["targets"].ravel().tolist() == [0]
    assert classes(tmp_path) == ["ant", "cat", "dog"]

    save_mask(tmp_path / "SegmentationClass/1.png", 5)
    assert "Annotations/*.xml and SegmentationClass/*" in refusal(tmp_path)
    assert numbers(export(tmp_path, "--target", "SegmentationClass"), "mask", 1) == [5]
    write(tmp_path / "Annotations/1.xml", "<annotation><object>")
    assert "1.xml: expected whole XML" in refusal(tmp_path, "--format", "voc")


YOLO_NAMES = {
    "data.yaml": ["nc: 2", "names: [cat, 'dog, small'] # two"],
    "mapped.yaml": ["names:", "  0: cat # pet", '  1: "dog, small"', "download: none"],
    "flow.yaml": ["names: {0: 'cat',", r'  1: "dog\x2C\u0020small"}'],
    "listed.yml": ["names:", "- cat", "- dog, small"],
    "labels/classes.txt": ["cat", "dog, small", ""],
}


@pytest.mark.parametrize("names", YOLO_NAMES)
def test_yolos_boxes_come_in_pixels_with_their_names(export, refusal, classes, tmp_path, names):
    for number in range(3):
        save(tmp_path / f"images/train/{number}.jpg", number)
    write(tmp_path / names, *YOLO_NAMES[names], end="\r\n")
    write(tmp_path / "labels/train/0.txt")
    write(
        tmp_path / "labels/train/2.txt",
        "1 0.5 0.5 0.5 0.5",
        "",
        "0\t0.25 0.25  0.5 0.5 ",
        end="\r\n",
    )
    arrays = export(tmp_path)
    assert numbers(arrays) == [0, 1, 2]
    assert arrays["boxes"].reshape(-1, 4).tolist() == [[4, 3, 12, 9], [0, 0, 8, 6]]
    assert arrays["targets"].tolist() == [1, 0]
    assert classes(tmp_path) == ["cat", "dog, small"]
    if names.endswith(".yaml"):
        assert export(tmp_path / names)["keys"] == arrays["keys"]
    for line, problem in [
        ("0 8 6 4 4", "in pixels"),
        ("0 .1 .1 .2 .2 .3 .3", "line 2: it has more than a box"),
        ("cat .5 .5 .1 .1", "line 2: expected a class"),
        ("2 .5 .5 .1 .1", "only 2 classes"),
    ]:
        write(tmp_path / "labels/train/2.txt", "0 .5 .5 .1 .1", line)
        assert problem in refusal(tmp_path)


def write_yolo(folder, names):
    for number, name in enumerate(names):
        save(folder / f"images/{name}.jpg", number)
        write(folder / f"labels/{name}.txt", "0 .5 .5 .5 .5")


def test_a_word_in_a_folders_name_gives_it_no_role_beside_plain_ones(export, tmp_path):
    write_yolo(tmp_path / "Face Mask Data", ["no_mask/0", "with_mask/1"])
    assert export(tmp_path)["boxes"].size == 8


def test_boxes_are_for_the_upright_picture_of_the_stated_size(export, refusal, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    save(tmp_path / "JPEGImages/0.jpg")
    Image.new("RGB", (32, 24)).save(tmp_path / "JPEGImages/0.jpg", exif=exif)

    def annotate(height, width):
        size = f"<size><width>{width}</width><height>{height}</height></size>"
        xml = f"<annotation>{size}{voc_object('cat', [3, 4, 12, 11])}</annotation>"
        write(tmp_path / "Annotations/0.xml", xml)
        coco = {
            "images": [
                {"id": 0, "file_name": "JPEGImages/0.jpg", "height": height, "width": width}
            ],
            "annotations": [{"image_id": 0, "category_id": 0, "bbox": [2, 3, 10, 8]}],
            "categories": [{"id": 0, "name": "cat"}],
        }
        write(tmp_path / "coco.json", json.dumps(coco))

    for data in (tmp_path, tmp_path / "coco.json"):
        annotate(32, 24)
        assert export(data)["boxes"].ravel().tolist() == [2, 3, 12, 11]
        annotate(16, 12)
        assert "it is 32x24, and its annotations were made on a picture of 16x12" in refusal(data)
        annotate(24, 32)
        assert "remove its EXIF orientation" in refusal(data)


def test_stray_pictures_join_no_split(export, headrace, tmp_path):
    write_yolo(tmp_path / "a", ["train/0", "train/1", "train/2", "val/3", "extra"])
    assert numbers(export(tmp_path / "a")) == [0, 1, 2]
    assert numbers(export(tmp_path / "a", "--split", "val")) == [3]
    write_yolo(tmp_path / "b", ["0", "1"])
    save(tmp_path / "b/test/2.jpg", 2)
    save(tmp_path / "b/runs/plot.png", 3)
    assert numbers(export(tmp_path / "b")) == [0, 1]
    assert numbers(export(tmp_path / "b", "--split", "test")) == [2]
    assert "such as runs/plot.png" in headrace("inspect", tmp_path / "b").stderr


@pytest.mark.parametrize(
    ("training", "line"),
    [
        ("train.txt", "./images/{}.jpg"),
        ("train.txt", "C:\\my data\\images\\{}.jpg"),
        ("lists/trainval.txt", "{} 1 1 1"),
    ],
)
def test_lists_divide_a_folder_into_splits(export, headrace, tmp_path, training, line):
    write_yolo(tmp_path, ["a", "b", "c"])
    write(tmp_path / training, line.format("c"), line.format("a"), end="\r\n")
    write((tmp_path / training).with_stem("test"), line.format("b"), "gone")
    assert "such as 'gone', which name no picture" in headrace("inspect", tmp_path).stderr
    assert numbers(export(tmp_path)) == [0, 2]
    assert numbers(export(tmp_path, "--split", "test")) == [1]


def test_cocos_classes_keep_their_numbers_in_each_split(export, tmp_path):
    def write_split(split, categories):
        save(tmp_path / split / "0.jpg")
        coco = {
            "images": [{"id": 0, "file_name": "0.jpg"}],
            "annotations": [{"image_id": 0, "category_id": 2, "bbox": [1, 2, 3, 4]}],
            "categories": [{"id": id_, "name": name} for id_, name in categories.items()],
        }
        write(tmp_path / split / "_annotations.coco.json", json.dumps(coco))

    for training, valid in [({1: "cat", 2: "dog"}, {2: "dog"}), ({1: "hole", 2: "hole"},) * 2]:
        write_split("train", training)
        write_split("valid", valid)
        for split in ("train", "valid"):
            assert export(tmp_path, "--split", split)["targets"].ravel().tolist() == [1]


def write_coco(folder, split, annotations):
    images = [{"id": 7 + n, "file_name": f"{n}.jpg", "height": 12, "width": 16} for n in range(3)]
    for number in range(3):
        save(folder / f"{split}2017/{number}.jpg", number)
    categories = [{"id": 18, "name": "dog"}, {"id": 3, "name": "car"}]
    path = folder / f"annotations/instances_{split}2017.json"
    write(
        path,
        json.dumps(
            {"info": {}, "images": images, "annotations": annotations, "categories": categories}
        ),
    )
    return path


def test_cocos_boxes_masks_and_classes_follow_a_crop_and_a_pack(
    export, headrace, classes, tmp_path
):
    square = {
        "image_id": 9,
        "category_id": 18,
        "bbox": [10, 2, 4, 6],
        "segmentation": [[10, 2, 14, 2, 14, 8, 10, 8]],
    }
    runs = {
        "image_id": 9.0,
        "category_id": 3,
        "bbox": [0, 0, 2, 12],
        "segmentation": {"counts": [0, 24, 168], "size": [12, 16]},
    }
    write_coco(tmp_path, "train", [runs, square, runs | {"iscrowd": 1}])
    write_coco(tmp_path, "val", [runs])
    arrays = export(tmp_path)
    assert (numbers(arrays), arrays["image_id"].tolist()) == ([0, 1, 2], [7, 8, 9])
    assert arrays["boxes"].reshape(-1, 4).tolist() == [[0, 0, 2, 12], [10, 2, 14, 8]]
    assert classes(tmp_path, "--split", "val") == ["car", "dog"]
    assert "1 of the annotations, which mark crowds" in headrace("inspect", tmp_path).stderr

    headrace("pack", tmp_path, tmp_path / "coco.hrp")
    headrace("pack", tmp_path, tmp_path / "cut.hrp", "--pipeline", "center_crop(12, 12)")
    crop = ["--pipeline", "center_crop(12, 12)"]
    for cut in (
        export(tmp_path, *crop),
        export(tmp_path / "coco.hrp", *crop),
        export(tmp_path / "cut.hrp"),
    ):
        assert cut["boxes"].ravel().tolist() == [8, 2, 12, 8]
        assert cut["targets"].ravel().tolist() == [1]
        mask = cut["masks"].reshape(12, 12)
        assert mask[2:8, 8:].all()
        assert not mask[:, :7].any()


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"image_id": 1}, "names the image 1, and none has that id"),
        ({"category_id": 4}, "names the category 4"),
        ({"bbox": [1, 2, 3]}, "annotations[0]: its 'bbox' has 3 numbers"),
        ({"bbox": [1, 2, "3", 4]}, "expected a list of numbers"),
        ({"bbox": [1, 2, float("nan"), 4]}, "not one whole JSON object"),
        ({"segmentation": [[1, 2, 3]]}, "an x without its y"),
        ({"segmentation": {"counts": [5, 5]}}, "has 10 pixels, and the image is 12x16"),
        ({"segmentation": {"counts": "~~"}}, "counts are damaged"),
    ],
)
def test_a_fault_in_cocos_json_is_named(refusal, tmp_path, change, problem):
    good = {"image_id": 7, "category_id": 3, "bbox": [1, 2, 3, 4]}
    assert problem in refusal(write_coco(tmp_path, "train", [good | change]))


def test_captions_come_as_text_from_each_layout(export, tmp_path):
    captions = ["a cat, asleep", "ein Bär"]
    rows = [{"file_name": f"{number}.jpg", "text": text} for number, text in enumerate(captions)]
    for number, text in enumerate(captions):
        for folder in ("beside", "lines", "list"):
            save(tmp_path / folder / f"{number}.jpg", number)
        write(tmp_path / f"beside/{number}.txt", text)
    write(tmp_path / "lines/metadata.jsonl", *map(json.dumps, rows))
    write(tmp_path / "list/captions.csv", "image,caption", '0.jpg,"a cat, asleep"', "0.jpg,ein Bär")
    coco = write_coco(tmp_path, "val", [{"image_id": 8, "caption": text} for text in captions])
    for arguments in (
        [tmp_path / "beside", "--format", "captions"],
        [tmp_path / "lines"],
        [tmp_path / "list/captions.csv"],
        [coco],
    ):
        assert export(*arguments)["caption"].tobytes().decode() == "".join(captions)


def test_a_list_pairs_images_with_masks(export, tmp_path):
    for number in range(3):
        save(tmp_path / f"images/{number}.jpg", number)
        save_mask(tmp_path / f"masks/{number}.png", number)
    write(
        tmp_path / "pairs.csv", "image,label", *(f"images/{n}.jpg,masks/{n}.png" for n in range(3))
    )
    write(tmp_path / "pairs.txt", *(f"images/{n}.jpg masks/{n}.png" for n in range(3)))
    write(
        tmp_path / "both.csv",
        "mask,image,class",
        *(f"{n}.png,{n}.jpg,{'ab'[n % 2]}" for n in range(3)),
    )
    write(tmp_path / "turned.csv", "mask_path,img_path", *(f"{n}.png,{n}.jpg" for n in range(3)))
    for name in ("pairs.csv", "pairs.txt", "turned.csv"):
        arrays = export(tmp_path / name)
        assert numbers(arrays) == numbers(arrays, "mask", 1) == [0, 1, 2]
    assert export(tmp_path / "both.csv").keys() == {"keys", "features", "targets"}
    both = export(tmp_path / "both.csv", "--format", "masks")
    assert (numbers(both, "mask", 1), both["targets"].tolist()) == ([0, 1, 2], [0, 1, 0])

    save(tmp_path / "4.png", 4)
    save_mask(tmp_path / "mask_4.png", 4)
    write(tmp_path / "alike.csv", "image,mask", "4.png,mask_4.png")
    assert numbers(export(tmp_path / "alike.csv"), "mask", 1) == [4]


def test_beside_labels_a_caption_is_read_only_when_asked_for(export, refusal, tmp_path):
    save(tmp_path / "0.jpg")
    data = tmp_path / "list.csv"
    write(data, "image,label,text", "0.jpg,a,x")
    assert export(data).keys() == {"keys", "features", "targets"}
    assert export(data, "--format", "captions")["caption"].tobytes() == b"x"
    write(data, "image,label,text", "0.jpg,a,x", "0.jpg,b,y")
    assert "is on line 2 too" in refusal(data, "--format", "captions")


TAGS = {
    "spaces.csv": (["image,labels", "0.png,rust scab", "1.png,rust", "2.png,"], ["--task", "tags"]),
    "twice.csv": (
        ["image,labels", "0.png,rust scab", "1.png,rust", "1.png,rust", "2.png,"],
        ["--task", "tags"],
    ),
    "bars.csv": (["image,genres", "0.png,scab|rust", "1.png,rust", "2.png,"], []),
    "python.csv": (
        ["image,labels", "0.png,\"['rust', 'scab']\"", "1.png,['rust']", "2.png,[]"],
        [],
    ),
    "numpy.csv": (["image,labels", "0.png,['rust' 'scab']", "1.png,['rust']", "2.png,[]"], []),
    "blanks.csv": (
        ["image,fold,rust,scab", "0.png,0,1,1.0", "1.png,1,1,", "2.png,2,,0"],
        ["--task", "tags"],
    ),
    "rows.csv": (
        ["image,tag", "0.png,rust", "1.png,rust", "0.png,scab", "2.png,"],
        ["--task", "tags"],
    ),
    "flags.csv": (["image,rust,scab", "0.png,1,1", "1.png,1,-1", "2.png,0,0"], ["--task", "tags"]),
    "lines.jsonl": (
        [
            json.dumps({"file_name": f"{n}.png", "labels": ["rust", "scab"][: 2 - n]})
            for n in range(3)
        ],
        [],
    ),
}


@pytest.mark.parametrize("name", TAGS)
def test_tags_become_a_vector_of_ones_and_zeros(export, classes, tmp_path, name):
    for number in range(3):
        save(tmp_path / f"{number}.png", number)
    lines, flags = TAGS[name]
    write(tmp_path / name, *lines)
    assert export(tmp_path / name, *flags)["targets"].tolist() == [[1, 1], [1, 0], [0, 0]]
    assert classes(tmp_path / name, *flags) == ["rust", "scab"]


@pytest.mark.parametrize(
    "cells", [[[0, 1, 0], [1, 0, 0]], [["a cat on a mat, asleep"], ["a dog in the snow", "a dog"]]]
)
def test_lists_of_other_things_are_not_taken_for_tags(refusal, tmp_path, cells):
    for number in range(2):
        save(tmp_path / f"{number}.png")
    rows = [{"file_name": f"{n}.png", "labels": cell} for n, cell in enumerate(cells)]
    write(tmp_path / "list.jsonl", *map(json.dumps, rows))
    assert "--task" in refusal(tmp_path / "list.jsonl")


def test_json_lines_below_a_comment_are_not_taken_for_a_table(refusal, tmp_path):
    write(tmp_path / "list.jsonl", "// notes", *['{"file_name": "0.png", "label": "a"}'] * 3)
    assert "line 1: expected one whole JSON object" in refusal(tmp_path / "list.jsonl")


def test_tags_are_trained_with_a_loss_for_each(headrace, tmp_path):
    for number in range(4):
        save(tmp_path / f"{number}.png", number)
    write(tmp_path / "tags.csv", "image,labels", "0.png,a|b", "1.png,c", "2.png,a", "3.png,b|c")
    write(tmp_path / "valid.csv", "image,labels", "0.png,a", "1.png,c")
    train = ["train", tmp_path / "tags.csv", "--valid", tmp_path / "valid.csv", "--epochs", 1]
    assert "use binary_cross_entropy" in headrace(*train, status=1).stderr
    headrace(*train, "--loss", "binary_cross_entropy")


def test_bare_ids_find_their_images_whatever_their_extensions(export, refusal, tmp_path):
    for number in range(6):
        save(tmp_path / f"train/IMG_{number}.{'jpg' if number % 3 else 'png'}", number)
    write(
        tmp_path / "labels.csv", "breed,id", *(f"{'ab'[n % 2]},IMG_{n}" for n in range(5, -1, -1))
    )
    arrays = export(tmp_path / "labels.csv")
    assert (numbers(arrays), arrays["targets"].tolist()) == ([5, 4, 3, 2, 1, 0], [1, 0] * 3)
    for number in range(6):
        save(tmp_path / f"small/IMG_{number}.jpg", 9)
    assert "--root" in refusal(tmp_path / "labels.csv")
    assert numbers(export(tmp_path / "labels.csv", "--root", tmp_path / "small")) == [9] * 6


def test_a_column_that_counts_rows_names_no_images(export, tmp_path):
    for number in range(6):
        save(tmp_path / f"{number}.png", number)
    rows = [f"{number},{5 - number},{'ab'[number % 2]}" for number in range(6)]
    write(tmp_path / "list.csv", ",image_id,label", *rows)
    assert numbers(export(tmp_path / "list.csv")) == [5, 4, 3, 2, 1, 0]
    write(tmp_path / "sales.csv", "day,visits,label", *rows)
    assert "features" not in export(tmp_path / "sales.csv")


def test_bare_numbers_take_no_other_splits_images_and_lose_no_row(export, refusal, tmp_path):
    for number in range(1, 9):
        save(tmp_path / f"train/{number}.jpg", number)
    rows = [f"{number},{'ab'[number % 2]}" for number in range(1, 9)]
    write(tmp_path / "test.csv", *rows)
    assert "named for another split" in refusal(tmp_path / "test.csv")
    assert len(export(tmp_path / "test.csv", "--root", tmp_path / "train")["keys"]) == 8
    write(tmp_path / "train.csv", "0,z", *rows)
    assert "0.jpg: cannot open" in refusal(tmp_path / "train.csv")


@pytest.mark.parametrize("name", ["metadata.csv", "metadata.jsonl"])
def test_hugging_faces_metadata_gives_the_labels_and_keeps_the_splits(export, tmp_path, name):
    def write_list(path, rows):
        lines = [json.dumps({"file_name": file, "label": label}) for file, label in rows]
        table = ["file_name,label", *map(",".join, rows)]
        write(path, *(table if name.endswith("csv") else lines))

    files = [
        ("train", "batch0/0.png", "dog"),
        ("train", "batch1/1.png", "cat"),
        ("test", "2.png", "dog"),
    ]
    for number, (split, file, _) in enumerate(files):
        for layout in ("within", "above"):
            save(tmp_path / layout / split / file, number)
    write_list(
        tmp_path / "above" / name, [(f"{split}/{file}", label) for split, file, label in files]
    )
    write_list(
        tmp_path / name, [(f"./above/{split}/{file}", label) for split, file, label in files]
    )
    for wanted in ("train", "test"):
        write_list(
            tmp_path / "within" / wanted / name, [row[1:] for row in files if row[0] == wanted]
        )
    for layout in ("within", "above", ""):
        assert export(tmp_path / layout)["targets"].tolist() == [1, 0]
        test = export(tmp_path / layout, "--split", "test")
        assert (numbers(test), test["targets"].tolist()) == ([2], [1])


def write_tar(path, members):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w") as archive:
        for name, data in members:
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))


def test_a_tar_for_each_class_is_labelled_and_numbered_shards_are_not(export, classes, tmp_path):
    for number in range(4):
        save(tmp_path / f"{number}.png", number)
    for kind, word in enumerate(["cat", "dog"]):
        files = [(tmp_path / f"{2 * kind + n}.png").read_bytes() for n in range(2)]
        write_tar(
            tmp_path / f"imagenet/n0{kind}.tar",
            [(f"n0{kind}_{n}.JPEG", files[n]) for n in range(2)],
        )
        write_tar(tmp_path / f"words/{word}.tar", [(f"{n}.png", files[n]) for n in range(2)])
        for name in (f"shards/pets-{kind}", f"videos/clip{kind}", f"pieces/pets_a{word[0]}"):
            write_tar(tmp_path / f"{name}.tar", [(f"clip{kind}_{n}.png", files[n]) for n in (0, 1)])
    inner = sorted((tmp_path / "imagenet").iterdir())
    write_tar(tmp_path / "all.tar", [(path.name, path.read_bytes()) for path in inner])
    for name in ("imagenet", "words", "all.tar"):
        arrays = export(tmp_path / name)
        assert (numbers(arrays), arrays["targets"].tolist()) == ([0, 1, 2, 3], [0, 0, 1, 1])
    assert classes(tmp_path / "all.tar") == ["n00", "n01"]
    for name in ("shards", "videos", "pieces"):
        assert "targets" not in export(tmp_path / name)


def test_one_image_is_a_data_set(export, tmp_path):
    save(tmp_path / "photo.jpg", 7)
    arrays = export(tmp_path / "photo.jpg")
    assert (arrays["keys"], numbers(arrays)) == (["photo.jpg"], [7])


@pytest.mark.parametrize(("name", "flags"), [("a.heic", []), ("a.avif", ["--avif"])])
def test_heic_and_avif_have_libheifs_pixels_and_their_damage_is_named(
    export, refusal, tmp_path, name, flags
):
    ramps = np.stack([*np.indices((64, 96)) * 2, np.full((64, 96), 99)], axis=-1)
    Image.fromarray(ramps.astype(np.uint8)).save(tmp_path / "in.png")
    subprocess.run(["heif-enc", *flags, "-o", name, "in.png"], cwd=tmp_path, check=True)
    subprocess.run(["heif-convert", name, "out.png"], cwd=tmp_path, check=True)
    pixels = export(tmp_path / name)["features"].reshape(3, 64, 96).transpose(1, 2, 0)
    assert np.array_equal(pixels, np.asarray(Image.open(tmp_path / "out.png")))
    assert np.abs(pixels - ramps).mean() < 3
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-20])
    assert "cannot be decoded" in refusal(tmp_path / name)


def test_a_pack_keeps_what_a_fixed_pipeline_made_and_refuses_a_random_one(
    export, headrace, pets, tmp_path
):
    headrace("pack", pets, tmp_path / "small.hrp", "--pipeline", "resize(32)")
    crop = "random_resized_crop(16, 16)"
    packed, direct = (
        export(tmp_path / "small.hrp", "--pipeline", crop),
        export(pets, "--pipeline", f"resize(32) | {crop}"),
    )
    assert all(np.array_equal(packed[name], direct[name]) for name in direct)
    for text in (crop, "trivial_augment", "resize(8, 8) | cut_mix"):
        assert (
            "when loading"
            in headrace("pack", pets, tmp_path / "no.hrp", "--pipeline", text, status=2).stderr
        )
