"""Seeds for the targets whose input stands for a folder; folders.h has its form."""

import json
import struct

from archives import array_bytes
from numpy import arange, uint8

PICTURE = b"P5 3 2 255\nabcdef"
MASK = b"P5 3 2 255\n\0\1\1\0\2\2"


def folder_input(files, path="", format="", split="", target="", task=""):
    parts = [";".join([path, format, split, target, task]).encode()]
    for name, contents in files.items():
        parts.append(
            f"{name}\n".encode() + (contents.encode() if isinstance(contents, str) else contents)
        )
    return b"\n--file ".join(parts)


def pictures(*names):
    return dict.fromkeys(names, PICTURE)


def folder():
    two = pictures("images/a.png", "images/b.png")
    masks = dict.fromkeys(["masks/a.png", "masks/b.png"], MASK)
    rows = (
        '{"file_name": "a.png", "label": "cat", "tags": ["x", "y"], "size": 1.5}\n'
        '{"file_name": "b.png", "label": "dog", "tags": [], "size": null}\n'
    )
    listed = pictures("a.png", "b.png") | {"metadata.jsonl": rows}
    numbers = array_bytes(arange(2, dtype=uint8))
    return [
        folder_input(pictures("cat/0.png", "dog/1.png", "dog/more/2.png") | {"notes.txt": "a"}),
        folder_input(pictures("train/1/a.png", "train/2/b.png", "val/2/c.png"), split="valid"),
        folder_input(pictures("cat.0.jpg", "cat.1.jpg", "dog.0.jpg", "dog.1.jpg")),
        folder_input(pictures("1.5/a.png", "20/b.png"), task="regression"),
        folder_input(two | masks | {"train.txt": "a\n", "val.txt": "images/b.png\n"}),
        folder_input(two | masks | {"depth/a.png": MASK, "depth/b.png": MASK}, target="depth"),
        folder_input(pictures("a.png") | {"a_mask.png": MASK}),
        folder_input(pictures("a.png") | {"a.txt": "A cat.\n"}, format="captions"),
        folder_input(listed, target="label"),
        folder_input(listed, target="tags", task="tags"),
        folder_input(two | {"train.csv": "id,breed\na,pug\nb,husky\n"}, "train.csv"),
        folder_input(two | masks | {"l.csv": "image,mask\nimages/a.png,masks/a.png\n"}, "l.csv"),
        folder_input({"x_train.npy": numbers, "y_train.npy": numbers}),
    ]


def coco_text(*annotations):
    image = {"id": 7, "file_name": "a.png", "height": 2, "width": 3}
    return json.dumps(
        {
            "images": [image, image | {"id": 8}],
            "categories": [{"id": 3, "name": "cat"}, {"id": 1, "name": "dog"}],
            "annotations": [{"image_id": 7} | each for each in annotations],
        }
    )


def coco():
    box = {"bbox": [0.5, 0, 2, 2], "category_id": 3}
    outlines = [[[0, 0, 2.5, 0, 2, 2]], {"counts": [1, 3, 2]}, {"counts": "132"}]
    instances = coco_text(*(box | {"segmentation": each} for each in outlines))
    boxes = coco_text(box | {"keypoints": [1, 1, 2]}, box | {"iscrowd": 1})
    splits = {f"annotations/instances_{split}2017.json": boxes for split in ["train", "val"]}
    return [
        folder_input({"a.json": instances} | pictures("images/a.png"), "a.json"),
        folder_input({"a.json": coco_text({"caption": "A cat."})} | pictures("a.png"), "a.json"),
        folder_input(splits | pictures("train2017/a.png", "val2017/a.png"), split="valid"),
        folder_input({"train/_annotations.coco.json": boxes} | pictures("train/a.png")),
    ]


def voc():
    text = (
        "<annotation><size><width>3</width><height>2</height></size><object><name>cat</name>"
        "<difficult>1</difficult><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>2.5</xmax>"
        "<ymax>2</ymax></bndbox></object></annotation>"
    )
    files = pictures("JPEGImages/a.jpg", "JPEGImages/b.jpg") | {
        "Annotations/a.xml": text,
        "Annotations/b.xml": text.replace("cat", "d&#246;g"),
        "ImageSets/Main/trainval.txt": "a\nb  1\n",
    }
    beside = pictures("a.png") | {"a.xml": text}
    return [folder_input(files), folder_input(beside, format="voc")]


def yolo():
    files = pictures("images/train/a.png", "images/train/b.png") | {
        "labels/train/a.txt": "0 0.5 0.5 0.4 1\n1 0.25 0.5 0.5 2e-1\n"
    }
    listed = "path: .\nnames: ['a cat', \"d\\xf6g\"]  # two\n"
    numbered = "nc: 2\nnames:\n  0: cat\n  1: 'dog''s'\n"
    return [
        folder_input(files | {"data.yaml": listed}, "data.yaml"),
        folder_input(files | {"data.yaml": numbered}),
        folder_input(files | {"data.yaml": "names:\n- cat\n- dog\n"}),
        folder_input(files | {"classes.txt": "cat\ndog\n"}),
    ]


def arrow_array(format, name, values=b"", data=b"", *, length=2, **more):
    """As `take_array` in arrow.cpp reads it."""
    metadata, children = more.get("metadata", {}), more.get("children", [])
    dictionary = more.get("dictionary", b"")
    counts = [length, more.get("offset", 0), 0, len(metadata), len(children), len(dictionary) > 0]
    texts = [text.encode() for pair in metadata.items() for text in pair]
    fields = [format.encode(), name.encode(), bytes(counts), *texts, more.get("valid", b"")]
    return b"\xfe|".join([*fields, values, data, b""]) + b"".join(children) + dictionary


def arrow_numbers(format, name, *values, **more):
    letter = {"c": "b", "C": "B", "g": "d", "f": "f", "e": "e", "i": "i", "+l": "i", "tdD": "i"}
    packed = struct.pack(f"<{len(values)}{letter.get(format, 'q')}", *values)
    return arrow_array(format, name, packed, **more)


def arrow_texts(format, name, first, second):
    offsets = struct.pack("<3i" if format.islower() else "<3q", 0, len(first), 0)
    return arrow_array(format, name, offsets, first + second)


def arrow_table(*columns, name="", **metadata):
    texts = {key: json.dumps(value) for key, value in metadata.items()}
    return arrow_array("+s", name, children=columns, metadata=texts)


def arrow_tables():
    words = arrow_texts("u", "", b"cat", b"dog")
    label = arrow_numbers("c", "label", 1, 0, dictionary=words)
    floats = arrow_numbers("f", "", *range(8), length=8)
    views = struct.pack("<i12si4sii", 3, b"red", 14, b"a lo", 0, 1)
    tensor = {
        "ARROW:extension:name": "arrow.fixed_shape_tensor",
        "ARROW:extension:metadata": '{"shape": [2, 2], "permutation": [0, 1]}',
    }
    image = arrow_table(
        arrow_texts("z", "bytes", PICTURE, b""),
        arrow_texts("u", "path", b"", b"a.png"),
        name="image",
    )
    features = {
        "image": {"_type": "Image", "mode": "L"},
        "kind": {"_type": "ClassLabel", "names": ["cat", "dog"]},
    }
    return [
        arrow_table(
            arrow_numbers("g", "size", 9, 1.5, 2.25, offset=1, valid=b"\3"),
            arrow_array("vu", "color", views, b"#a longer color"),
            arrow_numbers("l", "row", 5, 6),
            label,
            pandas={"index_columns": ["row"]},
        ),
        arrow_table(
            arrow_numbers("tdD", "day", 19000, 19001),
            arrow_numbers("tsu:UTC", "time", 10**15, 2 * 10**15),
            arrow_numbers("d:9,2", "price", 125, 0, -250, -1),
            arrow_array("b", "flag", b"\1"),
            arrow_texts("U", "share", b"12%", b"?"),
            arrow_numbers("e", "target", 0.5, 1.25),
        ),
        arrow_table(
            image, arrow_numbers("l", "kind", 1, 0), huggingface={"info": {"features": features}}
        ),
        arrow_table(
            arrow_texts("u", "image", b"a.png", b"a.png"),
            arrow_texts("Z", "mask", MASK, MASK),
            arrow_texts("u", "caption", b"A cat.", b"A dog."),
        ),
        arrow_table(
            arrow_array("+w:4", "grid", children=[floats], metadata=tensor),
            arrow_numbers("+l", "series", 0, 3, 8, children=[floats]),
            arrow_array("w:3", "code", b"abcdef"),
            label,
        ),
        arrow_table(
            arrow_numbers(
                "+L", "boxes", 0, 1, 2, children=[arrow_array("+w:4", "", children=[floats])]
            ),
            arrow_texts("z", "image", PICTURE, PICTURE),
        ),
        arrow_numbers("i", "", 3, 4),
    ]


def arrow():
    tables = arrow_tables()
    named = [*(("any", table) for table in tables), ("sources", tables[0]), ("table", tables[1])]
    return [folder_input({name: table} | pictures("a.png"), name) for name, table in named]


def parquet():
    files = [b"PAR1" + table for table in arrow_tables()[:-1]]
    shards = {f"data/train-0000{number}-of-00002.parquet": files[0] for number in range(2)}
    splits = {"split=train/0.parquet": files[4], "split=test/0.parquet": files[4]}
    return [
        *(folder_input({"a.parquet": file} | pictures("a.png"), "a.parquet") for file in files),
        folder_input(shards),
        folder_input(splits, split="test"),
    ]
