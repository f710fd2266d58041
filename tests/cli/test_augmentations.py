"""The augmentations give Pillow's and NumPy's pixels, and draw as torchvision does."""

import itertools
import math

import numpy as np
import pytest
from pictures import channels_first, images_by_key, picture
from PIL import Image, ImageEnhance

FILTERS = {"nearest": Image.NEAREST, "bilinear": Image.BILINEAR, "bicubic": Image.BICUBIC}
PHOTO = picture(37, 52)


@pytest.fixture
def augment(export, tmp_path_factory):
    """Gives what a pipeline makes of one image, in each of `count` epochs."""

    def run(pipeline, image=PHOTO, count=1):
        folder = tmp_path_factory.mktemp("image")
        image.save(folder / "image.png")
        exported = export(folder, "--pipeline", pipeline, "--epochs", count)
        rows = list(images_by_key(exported | {"keys": range(count)}).values())
        return rows[0] if count == 1 else np.array(rows)

    return run


def places(height, width):
    """An image whose red is its row, and whose green is its column."""
    rows, columns = np.indices((height, width), np.uint8)
    return Image.fromarray(np.dstack([rows, columns, rows]))


def windows_in(enlarged_places):
    """The top, left, height and width of the window of `places` that each image was made from."""
    first = enlarged_places[:, :2, 0, 0].astype(int)
    last = enlarged_places[:, :2, -1, -1].astype(int)
    return np.hstack([first, last + 1 - first])


def draw_rectangles(height, width, scale, wide_ratio, largest):
    """Many draws of the method that torchvision documents; those that never fit are left out."""
    random = np.random.default_rng(1)
    areas = height * width * random.uniform(*scale, (20000, 10))
    ratios = np.exp(random.uniform(*np.log(wide_ratio), areas.shape))
    sizes = np.dstack([np.sqrt(areas / ratios), np.sqrt(areas * ratios)]).round().astype(int)
    fits = (sizes <= largest).all(axis=2)
    sizes = sizes[np.arange(len(sizes)), fits.argmax(axis=1)][fits.any(axis=1)]
    return np.hstack([random.integers(0, [height, width] - sizes + 1), sizes])


def assert_same_distribution(ours, theirs):
    """Kolmogorov and Smirnov's test, which equal distributions fail less than once in 10,000."""
    values = np.unique(np.concatenate([ours, theirs]))
    shares = [
        np.searchsorted(np.sort(side), values, "right") / len(side) for side in (ours, theirs)
    ]
    assert np.abs(shares[0] - shares[1]).max() < 2.23 * math.sqrt(1 / len(ours) + 1 / len(theirs))


def assert_same_rectangles(ours, theirs):
    def measures(rectangles):
        top, left, height, width = rectangles.T
        return top, left, top + height, left + width, height * width, height / width

    for pair in zip(measures(ours), measures(theirs), strict=True):
        assert_same_distribution(*pair)


@pytest.mark.parametrize(
    ("options", "scale", "ratio"),
    [("", (0.08, 1), (3 / 4, 4 / 3)), ("scale=[0.1, 0.3], ratio=[1, 4],", (0.1, 0.3), (1, 4))],
)
def test_random_resized_crop_draws_as_torchvision(augment, options, scale, ratio):
    pipeline = f"random_resized_crop(24, 32, {options} resample=nearest)"
    ours = windows_in(augment(pipeline, places(24, 32), 3000))
    assert_same_rectangles(ours, draw_rectangles(24, 32, scale, ratio, [24, 32]))


def test_a_window_that_never_fits_is_centred_with_the_nearest_ratio(augment):
    pipeline = "random_resized_crop(32, 32, [0.9, 1], resample=nearest)"
    assert windows_in(augment(pipeline, places(9, 101), 2)).tolist() == [[0, 44, 9, 12]] * 2
    assert windows_in(augment(pipeline, places(101, 6), 2)).tolist() == [[46, 0, 8, 6]] * 2


@pytest.mark.parametrize("name", FILTERS)
def test_a_resized_crop_is_pillows_crop_and_then_its_resize(augment, name):
    windows = windows_in(
        augment("random_resized_crop(52, 52, resample=nearest)", places(37, 52), 20)
    )
    crops = augment(f"random_resized_crop(19, 33, resample={name})", PHOTO, 20)
    for ours, (top, left, height, width) in zip(crops, windows, strict=True):
        theirs = PHOTO.crop((left, top, left + width, top + height)).resize((33, 19), FILTERS[name])
        np.testing.assert_array_equal(ours, channels_first(theirs))
    for size, box in [((16, 16), (7, 0, 44, 37)), ((40, 10), (0, 12, 52, 25))]:
        ours = augment(f"center_resized_crop({size[1]}, {size[0]}, {name})")
        np.testing.assert_array_equal(
            ours, channels_first(PHOTO.crop(box).resize(size, FILTERS[name]))
        )


@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize("side", [9, 25, 50, 90])
def test_a_reduced_decode_is_pillows_draft(export, tmp_path, mode, side):
    for sampling, option in itertools.product([0, 2], ["baseline", "progressive"]):
        path = tmp_path / f"{sampling}-{option}.jpg"
        picture(131, 205).convert(mode).save(path, subsampling=sampling, **{option: True})
    reduced = export(tmp_path, "--pipeline", f"resize({side}, {side}, reduced_decode=true)")
    for key, ours in images_by_key(reduced).items():
        with Image.open(tmp_path / key) as image:
            _, box = image.draft(mode, (side, side))
            theirs = image.resize((side, side), Image.BILINEAR, box)
        np.testing.assert_array_equal(ours, channels_first(theirs), key)
    usual = export(tmp_path, "--pipeline", f"resize({side}, {side})")
    assert np.array_equal(usual["features"], reduced["features"]) == (2 * side > 131)


def test_normalize_is_numpys_in_double(augment):
    mean, std = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
    scaled = (channels_first(PHOTO) * (1 / 255)).astype(np.float32)
    expected = ((scaled - mean[:, None, None]) / std[:, None, None]).astype(np.float32)
    pipeline = f"scale_and_shift(1/255, 0) | normalize({mean.tolist()}, {std.tolist()})"
    np.testing.assert_array_equal(augment(pipeline), expected)
    np.testing.assert_array_equal(
        augment(pipeline + " | channels_last"), expected.transpose(1, 2, 0)
    )
    np.testing.assert_array_equal(augment("normalize(128, 64)"), channels_first(PHOTO) / 64 - 2)


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric"])
@pytest.mark.parametrize("size", [(5, 7), (1, 2)])
def test_pad_is_numpys_even_past_the_images_own_size(augment, mode, size):
    image = picture(*size)
    expected = np.pad(channels_first(image), [(0, 0), (12, 12), (20, 20)], mode)[:, 11:, :-17]
    np.testing.assert_array_equal(augment(f"pad(1, 12, 20, 3, {mode})", image), expected)


def test_pad_fills_each_channel_with_its_value(augment):
    expected = Image.new("RGB", (52 + 6, 37 + 4), (1, 2, 3))
    expected.paste(PHOTO, (3, 2))
    np.testing.assert_array_equal(augment("pad(2, 3, fill=[1, 2, 3])"), channels_first(expected))


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("degrees", [-133.3, 1, 30, 90, 180])
def test_a_rotation_is_pillows(augment, name, degrees):
    angle = math.radians(degrees)
    pipeline = f"random_2d_rotation({angle}, {name}, minimum_rotation={angle}, fill=[9, 8, 7])"
    theirs = PHOTO.rotate(degrees, FILTERS[name], fillcolor=(9, 8, 7))
    np.testing.assert_array_equal(augment(pipeline), channels_first(theirs))


def test_floats_are_rotated_without_rounding(augment):
    ours = augment("cast(float32) | random_2d_rotation(0.5, bicubic, 0.5)")[0]
    theirs = PHOTO.getchannel(0).convert("F").rotate(math.degrees(0.5), Image.BICUBIC)
    np.testing.assert_allclose(ours, np.asarray(theirs), atol=1e-3)


@pytest.mark.parametrize(
    ("options", "bounds"),
    [
        ("resample=bilinear", (-math.pi, math.pi)),
        ("1, bilinear", (-1, 1)),
        ("2, bilinear, 1", (1, 2)),
    ],
)
def test_angles_are_uniform_and_anticlockwise(augment, options, bounds):
    rows, columns = np.indices((5, 5), np.uint8) * 50
    ramps = Image.fromarray(np.dstack([rows, columns, rows]))
    turned = augment(f"cast(float32) | random_2d_rotation({options})", ramps, 1000)
    down, right = (turned[:, :2, 2, 3] - 100).T
    assert_same_distribution(np.arctan2(down, right), np.linspace(*bounds, 10000))


def turn_hue(image, share):
    hue, saturation, value = image.convert("HSV").split()
    hue = hue.point(lambda level: (level + int(share * 255)) % 256)
    return Image.merge("HSV", (hue, saturation, value)).convert("RGB")


CHANGES = {
    "brightness": lambda image, factor: ImageEnhance.Brightness(image).enhance(factor),
    "contrast": lambda image, factor: ImageEnhance.Contrast(image).enhance(factor),
    "saturation": lambda image, factor: ImageEnhance.Color(image).enhance(factor),
    "hue": turn_hue,
}


@pytest.mark.parametrize("name", CHANGES)
def test_each_change_of_color_is_pillows(augment, name):
    levels = np.random.default_rng(1).integers(0, 256, (200, 200, 3), np.uint8)
    levels[:20] = levels[:20] // 64 * 85  # Black, white, greys and ties for the largest channel.
    colors = Image.fromarray(levels)
    for amount in [-0.5, -0.1, 0.3] if name == "hue" else [0, 0.37, 1.9]:
        ours = augment(f"color_jitter({name}=[{amount}, {amount}])", colors)
        np.testing.assert_array_equal(ours, channels_first(CHANGES[name](colors, amount)))


def test_a_grey_image_has_only_brightness_and_contrast(augment):
    ours = augment("grayscale | color_jitter(contrast=[0.5, 0.5], saturation=1, hue=0.5)")
    np.testing.assert_array_equal(ours[0], CHANGES["contrast"](PHOTO.convert("L"), 0.5))


def test_changes_of_color_come_in_every_order(augment):
    amounts = {"brightness": 1.3, "contrast": 0.7, "saturation": 1.6, "hue": 0.2}
    image = PHOTO.resize((12, 9))
    expected = set()
    for order in itertools.permutations(amounts):
        changed = image
        for name in order:
            changed = CHANGES[name](changed, amounts[name])
        expected.add(channels_first(changed).tobytes())
    assert len(expected) == 24
    options = ", ".join(f"{name}=[{amount}, {amount}]" for name, amount in amounts.items())
    assert {row.tobytes() for row in augment(f"color_jitter({options})", image, 400)} == expected


@pytest.mark.parametrize(
    ("brightness", "bounds"), [("0.4", (0.6, 1.4)), ("1.5", (0, 2.5)), ("[1, 2]", (1, 2))]
)
def test_a_jitter_is_uniform_around_no_change_or_within_its_bounds(augment, brightness, bounds):
    levels = augment(f"color_jitter({brightness})", Image.new("L", (1, 1), 100), 1000)[:, 0, 0, 0]
    assert_same_distribution(levels, np.floor(100 * np.linspace(*bounds, 10000)))


def test_grayscale_is_pillows_luma(augment):
    luma = np.asarray(PHOTO.convert("L"))
    np.testing.assert_array_equal(augment("grayscale"), [luma])
    np.testing.assert_array_equal(augment("grayscale | grayscale(3)"), [luma] * 3)
    for dtype in ["float32", "float64"]:
        ours = augment(f"cast({dtype}) | grayscale(3)")
        np.testing.assert_allclose(ours, [np.asarray(PHOTO.convert("F"))] * 3, atol=1e-4)


def gaussian(size, sigma):
    weights = np.exp(-0.5 * ((np.arange(size) - size // 2) / sigma) ** 2)
    return weights / weights.sum()


@pytest.mark.parametrize(("size", "sigma"), [(1, 1), (5, 3), (23, 0.4), (23, 2)])
def test_a_blur_is_a_convolution_of_the_reflected_image(augment, size, sigma):
    image = picture(9, 41)
    padded = np.pad(channels_first(image), [(0, 0), *[(size // 2,) * 2] * 2], "reflect")
    patches = np.lib.stride_tricks.sliding_window_view(padded, (size, size), (1, 2))
    expected = patches @ gaussian(size, sigma) @ gaussian(size, sigma)
    for dtype, error in [("uint8", 0.5001), ("float32", 1e-4), ("float64", 1e-12)]:
        ours = augment(f"cast({dtype}) | gaussian_blur({size}, {sigma})", image)
        assert ours.dtype == dtype
        np.testing.assert_allclose(ours, expected, rtol=0, atol=error)


@pytest.mark.parametrize(("options", "bounds"), [("", (0.1, 2)), (", [1, 5]", (1, 5))])
def test_sigma_is_uniform(augment, options, bounds):
    dot = Image.fromarray(np.array([[0, 0, 1, 0, 0]], np.uint8))
    rows = augment(f"cast(float64) | gaussian_blur(3{options})", dot, 1000)[:, 0, 0]
    neighbours_weights = np.exp(-0.5 / np.linspace(*bounds, 10000) ** 2)
    assert_same_distribution((rows[:, 1] / rows[:, 2]).round(9), neighbours_weights.round(9))


@pytest.mark.parametrize(
    ("options", "scale", "tall_ratio"),
    [("", (0.02, 0.33), (0.3, 3.3)), ("[0.2, 0.5], [1, 3],", (0.2, 0.5), (1, 3))],
)
def test_random_erasing_draws_as_torchvision(augment, options, scale, tall_ratio):
    images = augment(f"random_erasing(1, {options} fill=[1, 2, 3])", Image.new("L", (30, 24)), 2000)
    images = images[images.any(axis=(1, 2, 3))]
    erased = images[:, 0] > 0
    np.testing.assert_array_equal(images, erased[:, None] * np.array([1, 2, 3])[:, None, None])
    rows, columns = erased.any(axis=2), erased.any(axis=1)
    np.testing.assert_array_equal(erased, rows[:, :, None] & columns[:, None])
    ours = np.array([rows.argmax(1), columns.argmax(1), rows.sum(1), columns.sum(1)]).T
    wide_ratio = (1 / tall_ratio[1], 1 / tall_ratio[0])
    assert_same_rectangles(ours, draw_rectangles(24, 30, scale, wide_ratio, [23, 29]))


def test_erasing_noise_is_normal_for_floats_and_uniform_for_bytes(augment):
    black = Image.new("L", (100, 100))
    erase = "random_erasing(1, scale=0.3, ratio=1, noise=true)"
    floats = augment("cast(float32) | " + erase, black)
    erased = floats != 0
    assert erased.sum() == 3 * 55 * 55
    assert_same_distribution(floats[erased], np.random.default_rng(1).normal(size=20000))
    np.testing.assert_allclose(augment("cast(float64) | " + erase, black), floats, rtol=1e-6)
    assert_same_distribution(augment(erase, black)[erased], np.arange(25600) % 256)


@pytest.mark.parametrize(
    "start",
    ["color_jitter([2, 3], ", "grayscale(", "gaussian_blur(3, 2, ", "random_erasing(fill=1, "],
)
def test_probability_is_the_share_of_images_that_change(augment, start):
    image = PHOTO.resize((8, 8))
    images = augment(start + "probability=0.2)", image, 1000)
    changed = (images != channels_first(image)).any(axis=(1, 2, 3)).sum()
    assert abs(changed - 200) < 51  # Four standard deviations.
