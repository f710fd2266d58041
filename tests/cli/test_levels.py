"""Changes of levels and colors, and lanczos, have Pillow's bytes."""

import numpy as np
import pytest
from pictures import picture
from PIL import Image, ImageEnhance, ImageOps

PILLOW = {
    "solarize(100)": lambda image: ImageOps.solarize(image, 100),
    "solarize(256)": lambda image: ImageOps.solarize(image, 256),
    "posterize(3)": lambda image: ImageOps.posterize(image, 3),
    "equalize": ImageOps.equalize,
    "autocontrast": ImageOps.autocontrast,
    "invert": ImageOps.invert,
    "sharpness(0.3)": lambda image: ImageEnhance.Sharpness(image).enhance(0.3),
    "sharpness(2.7)": lambda image: ImageEnhance.Sharpness(image).enhance(2.7),
    "resize(23, 31, lanczos)": lambda image: image.resize((31, 23), Image.LANCZOS),
    "resize(150, 9, lanczos)": lambda image: image.resize((9, 150), Image.LANCZOS),
}


@pytest.mark.parametrize("pipeline", PILLOW)
def test_it_has_pillows_bytes(export, tmp_path, pipeline):
    dull = picture(67, 99).point(lambda level: 40 + level * level // 400)
    images = [
        picture(70, 131),
        dull,
        picture(2, 9),
        picture(1, 1),
        Image.new("RGB", (40, 30), "teal"),
    ]
    for number, image in enumerate(images):
        image.save(tmp_path / f"{number}.png")
    expected = [np.asarray(PILLOW[pipeline](image)).transpose(2, 0, 1).ravel() for image in images]
    made = export(tmp_path, "--pipeline", pipeline)["features"]
    assert np.array_equal(made.ravel(), np.concatenate(expected))


def test_every_color_turns_its_hue_as_in_pillow(export, tmp_path):
    colors = np.indices((256, 256, 256), np.uint8).reshape(3, 4096, 4096)
    np.save(tmp_path / "colors.npy", colors[None])
    hue, *others = (
        Image.merge("RGB", [Image.fromarray(each) for each in colors]).convert("HSV").split()
    )
    turned = Image.merge("HSV", [hue.point(lambda level: (level - 76) % 256), *others])
    made = export(tmp_path / "colors.npy", "--pipeline", "color_jitter(hue=[-0.3, -0.3])")
    assert np.array_equal(made["features"][0], np.asarray(turned.convert("RGB")).transpose(2, 0, 1))
