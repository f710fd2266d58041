"""Small data under the names that the manual's samples use. It needs only NumPy and Pillow."""

import json
import os
import re
import shutil

import numpy as np
from PIL import Image, ImageDraw

# A sample that has one of these names reads the stand-ins, so its figures are not the manual's.
NAMES = re.compile(
    r"(?i)dogs.?vs.?cats|PetImages|adult\.|houses\.csv|\bvoc\b|\bcoco\b|shards|s3://|\.hrp"
)
PETS = ["cat", "dog"]
BOX = (20, 15, 70, 60)


def photograph(number, pet):
    """A patch on noise, red for a cat and blue for a dog. The size goes by the number."""
    random = np.random.default_rng([number, PETS.index(pet)])
    image = Image.fromarray(random.integers(64, 128, (80 + number, 120 - number, 3), np.uint8))
    ImageDraw.Draw(image).rectangle(BOX, fill={"cat": "red", "dog": "blue"}[pet])
    return image


def save(image, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)


def write_photographs(folder):
    for number in range(10):
        for pet in PETS:
            image = photograph(number, pet)
            save(image, folder / f"dogs-vs-cats/train/{pet}.{number}.jpg")
            save(image, folder / f"PetImages/{pet.title()}/{number}.jpg")
        save(photograph(number, PETS[number % 2]), folder / f"dogs-vs-cats/test1/{number + 1}.jpg")


def add_photographs(folder, count):
    """Brings dogs-vs-cats/train to `count` files, with links to those that it has."""
    train = folder / "dogs-vs-cats/train"
    for number in range(10, count // 2):
        for pet in PETS:
            os.link(train / f"{pet}.{number % 10}.jpg", train / f"{pet}.{number}.jpg")


def write_shards(folder):
    members = folder / "members"
    for shard in range(2):
        for number in range(10 * shard, 10 * shard + 10):
            save(photograph(number, PETS[number % 2]), members / f"{number:04}.jpg")
            (members / f"{number:04}.cls").write_text(str(number % 2))
        shutil.make_archive(folder / f"shards/train-{shard}", "tar", members)
        shutil.rmtree(members)


def write_voc(folder):
    corners = zip(["xmin", "ymin", "xmax", "ymax"], BOX, strict=True)
    box = "".join(f"<{corner}>{value}</{corner}>" for corner, value in corners)
    for number in range(12):
        pet = PETS[number % 2]
        image = photograph(number, pet)
        save(image, folder / f"JPEGImages/{number}.jpg")
        mask = Image.new("P", image.size)
        mask.putpalette(np.arange(256, dtype=np.uint8).repeat(3).tobytes())
        ImageDraw.Draw(mask).rectangle(BOX, fill=1 + number % 2, outline=255)
        save(mask, folder / f"SegmentationClass/{number}.png")
        (folder / "Annotations").mkdir(exist_ok=True)
        (folder / f"Annotations/{number}.xml").write_text(
            f"<annotation><filename>{number}.jpg</filename>"
            f"<size><width>{image.width}</width><height>{image.height}</height></size>"
            f"<object><name>{pet}</name><difficult>0</difficult><bndbox>{box}</bndbox></object>"
            "</annotation>"
        )
    for task in ["Main", "Segmentation"]:
        lists = folder / "ImageSets" / task
        lists.mkdir(parents=True)
        for split, numbers in {"train": range(8), "val": range(8, 12)}.items():
            (lists / f"{split}.txt").write_text("".join(f"{number}\n" for number in numbers))


def write_coco(folder):
    left, top, right, bottom = BOX
    outline = {
        "bbox": [left, top, right - left, bottom - top],
        "segmentation": [[left, top, right, top, right, bottom, left, bottom]],
        "iscrowd": 0,
    }
    images, annotations = [], []
    for number in range(12):
        image, name = photograph(number, PETS[number % 2]), f"{number}.jpg"
        save(image, folder / "images" / name)
        size = {"width": image.width, "height": image.height}
        images.append({"id": number, "file_name": name, **size})
        annotations.append({"id": number, "image_id": number, "category_id": number % 2, **outline})
    categories = [{"id": number, "name": pet} for number, pet in enumerate(PETS)]
    content = {"images": images, "annotations": annotations, "categories": categories}
    (folder / "instances.json").write_text(json.dumps(content))


def write_tables(folder):
    """The Adult files have the columns and the oddities of UCI's, with made-up people."""
    people = [
        f"{20 + row}, {['Private', 'State-gov', '?'][row % 3]}, {70_000 + 997 * row}, "
        f"{['Bachelors, 13', 'HS-grad, 9'][row % 2]}, {['Divorced', 'Widowed'][row % 5 % 2]}, "
        f"{['Sales', 'Tech-support'][row % 7 % 2]}, {['Unmarried', 'Own-child'][row % 3 % 2]}, "
        f"{['White', 'Black'][row % 5 % 2]}, {['Male', 'Female'][row % 7 % 2]}, "
        f"{50 * row}, {20 * row}, {15 + row}, {['United-States', 'Cuba'][row % 3 % 2]}, "
        f"{['>50K', '<=50K'][row % 2]}"
        for row in range(60)
    ]
    (folder / "adult.data").write_text("".join(f"{person}\n" for person in people) + "\n")
    tested = "".join(f"{person}.\n" for person in people[:20])
    (folder / "adult.test").write_text(f"|1x3 Cross validator\n{tested}\n")
    houses = [f"{100.5 + row},{row % 7},{['town', 'field'][row % 2]}\n" for row in range(40)]
    (folder / "houses.csv").write_text("".join(["price,rooms,place\n", *houses]))


def write_all(folder):
    write_photographs(folder)
    write_shards(folder)
    write_voc(folder / "voc")
    write_coco(folder / "coco")
    write_tables(folder)
