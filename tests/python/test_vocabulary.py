"""Python says what C++ and pipeline text say, with keywords, paths, types and docstrings."""

import ast
import inspect
import pickle
import re
import sys
import traceback
from pathlib import Path

import headrace as hr
import numpy as np
import pytest
from headrace import _core
from support import CHECKOUT, CROP, epoch, numbers, run, two_classes

# Each with no more than it needs, so that Python's defaults meet those of C++.
TRANSFORMERS = {
    "aug_mix": hr.AugMix,
    "auto_augment": hr.AutoAugment,
    "autocontrast": hr.Autocontrast,
    "batch(4)": lambda: hr.Batching(4),
    "bucketize": hr.Bucketize,
    "cast(int32)": lambda: hr.Cast(np.int32),
    "center_crop(3,4)": lambda: hr.CenterCrop(3, 4),
    "center_resized_crop(3,4)": lambda: hr.CenterResizedCrop(3, 4),
    "channels_first": hr.ChannelsFirst,
    "channels_last": hr.ChannelsLast,
    "clahe": hr.Clahe,
    "color_jitter(0.1)": lambda: hr.ColorJitter(0.1),
    "convert_boxes(xywh)": lambda: hr.ConvertBoxes("xywh"),
    "cross([a,b],9)": lambda: hr.Cross(["a", "b"], 9),
    "cut_mix": hr.CutMix,
    "declare(a,mask)": lambda: hr.Declare("a", "mask"),
    "decode": hr.Decode,
    "elastic_distortion(3,4)": lambda: hr.ElasticDistortion(3, 4),
    "equalize": hr.Equalize,
    "filter_sources([a])": lambda: hr.FilterSources("a"),
    "five_crop(3,4)": lambda: hr.FiveCrop(3, 4),
    "flatten": hr.Flatten,
    "gaussian_blur(3)": lambda: hr.GaussianBlur(3),
    "grayscale": hr.Grayscale,
    "grid_distortion(3,0.5)": lambda: hr.GridDistortion(3, 0.5),
    "hash_buckets([a],9)": lambda: hr.HashBuckets("a", 9),
    "invert": hr.Invert,
    "median_blur(3)": lambda: hr.MedianBlur(3),
    "minimum_image_dimensions(3,4)": lambda: hr.MinimumImageDimensions(3, 4),
    "mixup": hr.Mixup,
    "motion_blur(3)": lambda: hr.MotionBlur(3),
    "normalize": hr.Normalize,
    "normalize([1,2,3],0.5)": lambda: hr.Normalize(np.arange(1, 4), 0.5),
    "one_hot(3)": lambda: hr.OneHot(3),
    "one_of(flatten,[])": lambda: hr.OneOf(hr.Flatten(), ""),
    "pad(1,2)": lambda: hr.Pad(1, 2),
    "pad_if_smaller(3,4)": lambda: hr.PadIfSmaller(3, 4),
    "pad_to_multiple(3)": lambda: hr.PadToMultiple(3),
    "pad_to_size(3,4)": lambda: hr.PadToSize(3, 4),
    "padding": hr.Padding,
    "posterize(3)": lambda: hr.Posterize(3),
    "rand_augment": hr.RandAugment,
    "rand_augment('rand-m9')": lambda: hr.RandAugment("rand-m9"),
    "random_2d_rotation": hr.Random2DRotation,
    "random_affine": hr.RandomAffine,
    "random_erasing": hr.RandomErasing,
    "random_fixed_size_crop(3,4)": lambda: hr.RandomFixedSizeCrop(height=3, width=4),
    "random_flip": hr.RandomFlip,
    "random_iou_crop": hr.RandomIouCrop,
    "random_perspective": hr.RandomPerspective,
    "random_resize(3,4)": lambda: hr.RandomResize(3, 4),
    "random_resized_crop(3,4)": lambda: hr.RandomResizedCrop(3, 4),
    "random_zoom_out": hr.RandomZoomOut,
    "recipe(timm)": lambda: hr.recipe("timm"),
    "rename([a],[b])": lambda: hr.Rename({"a": "b"}),
    "resize(3,4)": lambda: hr.Resize(3, 4),
    "resize_longest_side(3)": lambda: hr.ResizeLongestSide(3),
    "scale_and_shift(1/255,0)": lambda: hr.ScaleAndShift(1 / 255, 0),
    "scale_jitter(3,4)": lambda: hr.ScaleJitter(3, 4),
    "sharpness(2)": lambda: hr.Sharpness(2),
    "shuffle_channels": hr.ShuffleChannels,
    "solarize(3)": lambda: hr.Solarize(3),
    "sometimes(0.5,random_flip)": lambda: hr.Sometimes(0.5, "random_flip"),
    "standardize": hr.Standardize,
    "standardize_targets": hr.StandardizeTargets,
    "ten_crop(3,4)": lambda: hr.TenCrop(3, 4),
    "trivial_augment": hr.TrivialAugment,
    "unpack": hr.Unpack,
    "views(flatten)": lambda: hr.Views("flatten"),
    "vocabulary": hr.Vocabulary,
    "whiten": hr.Whiten,
}


def test_every_transformer_has_a_class_with_the_same_defaults():
    registered = {name for name, *_ in _core.describe_transformers()}
    assert {text.split("(")[0] for text in TRANSFORMERS} == registered
    for text, make in TRANSFORMERS.items():
        assert str(make()) == str(hr.parse_pipeline(text))


def test_the_transformers_classes_are_those_that_the_registry_describes():
    run(sys.executable, CHECKOUT / "scripts/write_transformers.py", "--check")
    for _, class_name, *_ in _core.describe_transformers():
        assert class_name in hr.__all__


def test_every_optimizer_has_a_class_with_the_same_defaults():
    declared = (CHECKOUT / "include/headrace/optimizers.h").read_text()
    names = re.findall(r"class (\w+) : public Optimizer", declared)
    assert len(names) > 1
    for name in names:
        assert str(getattr(hr, name)()) == str(hr.parse_optimizer(name.lower()))


def test_options_go_by_keyword():
    flip = hr.RandomFlip(0.25, direction="vertical", which_sources="left", masks=["a b", 'c"'])
    text = r'random_flip(0.25, direction=vertical, which_sources=[left], masks=["a b", "c\""])'
    assert str(flip) == str(hr.parse_pipeline(text))
    assert (str(hr.Cast("f4")), str(hr.Cast(float))) == ("cast(float32)", "cast(float64)")
    assert str(hr.Adam(learning_rate=0.5, epsilon=1)) == str(hr.parse_optimizer("adam(0.5,eps=1)"))


def test_the_bar_joins_transformers_pipelines_and_text():
    pipeline = hr.RandomFlip() | "resize(4,4)" | (hr.Cast("float32") | hr.Flatten())
    expected = hr.parse_pipeline("random_flip | resize(4,4) | cast(float32) | flatten")
    assert str(pipeline) == str(expected) == str(pickle.loads(pickle.dumps(pipeline)))
    assert "random_flip" not in str(pipeline.for_evaluation())
    stream = numbers(2)
    assert epoch(stream | hr.ScaleAndShift(2, 1)) == [[1, 3]]
    assert epoch(stream) == [[0, 1]]


def test_values_are_fitted_and_a_matrix_of_ones_own_is_taken():
    features = np.random.default_rng(0).normal(5, [1, 2, 3], (200, 3))
    data = hr.ArrayDataset({"features": features})
    stream = hr.DataStream(data, hr.SequentialScheme(200))
    fitted = pickle.loads(pickle.dumps(hr.fit(hr.Normalize() | hr.Whiten(epsilon=0), data)))
    whitened = np.array(epoch(stream | fitted)[0])
    np.testing.assert_allclose(np.cov(whitened.T, bias=True), np.eye(3), atol=1e-5)
    mean, matrix = np.arange(3), np.tri(3)
    given = epoch(stream | hr.Whiten(mean=mean, matrix=matrix))[0]
    np.testing.assert_allclose(given, (features - mean) @ matrix.T, atol=1e-5)


def test_a_loader_gives_the_bytes_that_the_command_exports(pets, tmp_path):
    flags = ["--pipeline", CROP, "--shuffle", "--batch-size", 5, "--seed", 7, "--epochs", 2]
    run(sys.executable, "-m", "headrace", "export", pets, "--out", tmp_path, *flags)
    loader = hr.Loader(hr.DataStream(hr.open(pets), hr.ShuffledScheme(5), seed=7) | CROP)
    batches = [*loader, *loader]
    for source in ["features", "targets"]:
        values = np.concatenate([batch[source] for batch in batches])
        assert values.tobytes() == np.load(tmp_path / f"{source}.npy").tobytes()
    keys = [key for batch in batches for key in batch.example_keys()]
    assert keys == (tmp_path / "keys.txt").read_text().splitlines()


@pytest.mark.parametrize(
    ("mistake", "kind", "words"),
    [
        (lambda: hr.RandomFixedSizeCrop(0, 4), hr.UsageError, "^random_fixed_size_crop: .*0x4$"),
        (lambda: hr.RandomFlip(direction="up"), hr.UsageError, "direction.*vertical"),
        (lambda: hr.ScaleAndShift(float("nan"), 0), hr.UsageError, "scale must be a finite"),
        (lambda: hr.Resize(object()), TypeError, "resize cannot be of type object"),
        (lambda: hr.parse_pipeline("flaten"), hr.UsageError, "flatten"),
        (lambda: type("Own", (hr.Transformer,), {})(), TypeError, "goes in a Mapping"),
        (hr.Optimizer, TypeError, "only a base"),
        (hr.Queue, TypeError, "only a base"),
        (hr.layers.Layer, TypeError, "functions in headrace.layers"),
        (lambda: numbers(2) | len, TypeError, "goes in a Mapping"),
        (lambda: numbers(2, batch_size=-1), hr.UsageError, "batch_size: expected at least 0"),
        (lambda: numbers(2, batch_size=1.5), TypeError, "batch_size: expected a whole number"),
        (lambda: hr.Loader(numbers(2), workers=2**70), hr.UsageError, "workers: expected at most"),
        (lambda: hr.Loader(numbers(2), memory_budget=1.5), TypeError, "memory_budget: expected"),
        (lambda: hr.Loader(numbers(2), on_batch=3), TypeError, "callable"),
        (lambda: hr.Loader([1]), TypeError, "stream: expected a DataStream"),
        (lambda: hr.DataStream("a", hr.ShuffledScheme()), TypeError, "headrace.open for a path"),
        (lambda: hr.open(Path("absent")), hr.IoError, "absent"),
        (lambda: hr.open("a\0b"), ValueError, "null byte"),
        (lambda: hr.ArrayDataset({"a": ["x"]}), TypeError, "a: expected an array of integers"),
        (lambda: hr.ArrayDataset({"a": np.ones(2, np.complex64)}), TypeError, "a: expected"),
        (lambda: hr.ArrayDataset({"a": np.ones(2, "M8[s]")}), TypeError, "a: expected"),
        (lambda: hr.ArrayDataset({"a": [1], "b": [1, 2]}), hr.UsageError, "'b'"),
        (lambda: hr.ArrayDataset({"a": 1}), hr.UsageError, "'a'"),
        (lambda: hr.ArrayDataset({"a": hr.RaggedArray([1], [[2]])}), hr.UsageError, "ragged"),
        (lambda: hr.ArrayDataset({"a": [1]}).key(1), IndexError, "no example 1 among the 1"),
        (lambda: hr.ArrayDataset({"a": [[1], [2, 3]]}), hr.UsageError, "'a': it makes no array"),
        (lambda: hr.ArrayDataset(np.ones(2)), TypeError, "expected arrays by name, got ndarray"),
        (lambda: hr.SourceSpec("a", complex), hr.UsageError, "'a': expected int.*got complex128"),
        (lambda: hr.CustomDataset([{"a": 1, "path": "x"}]), hr.UsageError, "'path': expected"),
    ],
)
def test_a_mistake_is_named(mistake, kind, words):
    with pytest.raises(kind, match=words):
        mistake()


def public_members(owner):
    return {name: value for name, value in vars(owner).items() if not name.startswith("_")}


def test_all_that_is_public_has_a_docstring():
    offered = {name: getattr(module, name) for module in [hr, hr.layers] for name in module.__all__}
    for name, value in offered.items():
        if not (inspect.isclass(value) or inspect.isfunction(value)):
            continue
        # A data class without one gets its signature instead.
        assert not (value.__doc__ or f"{name}(").startswith(f"{name}("), name
        for member in public_members(value).values():
            if inspect.isfunction(member) or isinstance(member, property):
                assert member.__doc__, (name, member)


def test_a_public_module_defines_no_name_that_it_does_not_offer():
    package = CHECKOUT / "python/headrace"
    is_private = re.compile(r"/_(?!_init)").search
    files = [
        file for file in package.rglob("*.py") if not is_private(str(file)[len(str(package)) :])
    ]
    assert len(files) > 10
    for file in files:
        body = ast.parse(file.read_text()).body
        assigned = {node.targets[0].id: node.value for node in body if type(node) is ast.Assign}
        defined = [node.name for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
        public = {name for name in [*assigned, *defined] if not name.startswith("_")}
        assert public <= set(ast.literal_eval(assigned["__all__"])), file


def test_pickles_and_tracebacks_name_no_private_module():
    for value in [hr.Shard(1, 2), hr.Adam(), numbers(2).schema, hr.Flatten(), hr.DataError("x")]:
        assert b"headrace._" not in pickle.dumps(value)
        assert str(pickle.loads(pickle.dumps(value))) == str(value)
    assert traceback.format_exception_only(hr.DataError("x")) == ["headrace.DataError: x\n"]


def test_a_repr_says_what_an_object_holds():
    stream = numbers(2)
    trainer = hr.Trainer("linear", two_classes().schema)
    assert list(map(repr, [hr.Loader(stream), hr.FifoQueue(stream.schema), trainer])) == [
        "<Loader of batches of 2; features: int64 ()>",
        "<FifoQueue of features: int64 ()>",
        "<Trainer of linear>",
    ]


def test_the_stub_declares_just_what_the_extension_has():
    def declared(body):
        named = (node for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef))
        return {node.name: node for node in named}

    stub = declared(ast.parse(Path(hr.__file__).with_name("_core.pyi").read_text()).body)
    assert set(stub) == {name for name, value in public_members(_core).items() if callable(value)}
    for name, node in stub.items():
        if isinstance(node, ast.ClassDef):
            assert set(declared(node.body)) == set(public_members(getattr(_core, name))), name
