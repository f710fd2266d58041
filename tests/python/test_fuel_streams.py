import io

import headrace as hr
import numpy as np
import pytest
from fuel_files import pet
from headrace.fuel import schemes
from headrace.fuel import transformers as t
from headrace.fuel.datasets import Dataset, IndexableDataset, IterableDataset
from headrace.fuel.streams import DataStream
from headrace.fuel.transformers import image
from PIL import Image

PICTURES = np.stack([pet(number)[:, :24, :24] for number in range(10)])
FEATURES = {"which_sources": ("features",)}


def pictures(scheme=None):
    dataset = IndexableDataset({"features": PICTURES, "targets": np.arange(10).reshape(10, 1)})
    return DataStream(dataset, iteration_scheme=scheme or schemes.SequentialScheme(10, 4))


def numbers(scheme, kind=np.array):
    return DataStream(IndexableDataset(kind(range(10))), iteration_scheme=scheme)


def unfused(stream):
    return t.Mapping(stream, lambda data: data)


def epoch(stream, source=0):
    return [np.asarray(data[source]).tolist() for data in stream.get_epoch_iterator()]


def places(stream):
    """Where the first batch's crops are."""
    return [crop[1:, 0, 0].tolist() for crop in next(stream.get_epoch_iterator())[0]]


@pytest.mark.parametrize("kind", [np.array, list])
def test_schemes_give_their_requests_whether_or_not_they_are_fused(kind):
    assert numbers(schemes.SequentialScheme(5, 2), kind).is_fused == (kind is not list)
    assert epoch(numbers(schemes.SequentialScheme(5, 2), kind)) == [[0, 1], [2, 3], [4]]
    assert epoch(numbers(schemes.SequentialScheme([7, 8, 2, 2], 3), kind)) == [[7, 8, 2], [2]]
    assert epoch(numbers(schemes.SequentialExampleScheme(range(9, 5, -2)), kind)) == [9, 7]
    assert epoch(numbers(schemes.SequentialScheme(0, 2), kind)) == []
    parts = [schemes.SequentialScheme(3, 2), schemes.SequentialScheme([9], 2)]
    assert epoch(numbers(schemes.ConcatenatedScheme(parts), kind)) == [[0, 1], [2], [9]]


def test_a_shuffle_is_new_each_epoch_and_the_same_fused_or_not():
    fused, plain = (
        numbers(schemes.ShuffledScheme(range(1, 9), 3), kind) for kind in (np.array, list)
    )
    first, second = epoch(fused), epoch(fused)
    assert first != second
    assert sorted(np.concatenate(first)) == sorted(np.concatenate(second)) == list(range(1, 9))
    assert [epoch(plain), epoch(plain)] == [first, second]
    assert epoch(numbers(schemes.ShuffledExampleScheme(range(1, 9)))) == [*np.concatenate(first)]


def test_a_shuffle_follows_its_rng_and_goes_on_in_a_new_stream():
    def scheme(seed):
        return schemes.ShuffledScheme(examples=10, batch_size=10, rng=np.random.RandomState(seed))

    assert epoch(numbers(scheme(1))) == epoch(numbers(scheme(1))) != epoch(numbers(scheme(2)))
    shared = scheme(1)
    assert epoch(numbers(shared)) != epoch(numbers(shared))


def test_a_scheme_beyond_the_data_is_refused_at_once():
    with pytest.raises(ValueError, match="10 examples"):
        numbers(schemes.ShuffledScheme(11, 2))


def test_cross_validation_holds_out_each_fold():
    folds = list(schemes.cross_validation(schemes.SequentialScheme, 5, 2, False, batch_size=5))
    found = [(epoch(numbers(train)), epoch(numbers(valid)), size) for train, valid, size in folds]
    assert found == [([[2, 3, 4]], [[0, 1]], 2), ([[0, 1]], [[2, 3, 4]], 3)]
    with pytest.raises(ValueError, match="strict"):
        next(schemes.cross_validation(schemes.SequentialExampleScheme, 5, 2))


def test_a_loop_within_a_loop_cuts_neither_short():
    stream = numbers(schemes.SequentialScheme(10, 4))
    assert [len(epoch(stream)) for _ in stream.get_epoch_iterator()] == [3, 3, 3]
    next(stream.get_epoch_iterator())
    stream.close()
    assert len(list(next(stream.iterate_epochs()))) == 3


def test_transformers_change_every_source_by_default():
    features, targets = next(t.ScaleAndShift(pictures(), 2, 1).get_epoch_iterator())
    np.testing.assert_array_equal(features, PICTURES[:4] * 2.0 + 1)
    assert targets.tolist() == [[1], [3], [5], [7]]
    assert t.Flatten(pictures()).axis_labels is None


CHAINS = {
    "scale": lambda stream: t.ScaleAndShift(stream, 1 / 255, -0.5, **FEATURES),
    "nothing chosen": lambda stream: t.ScaleAndShift(stream, 2, 0, which_sources=("absent",)),
    "cast": lambda stream: t.Cast(t.Cast(stream, "floatX"), "int16", which_sources="targets"),
    "force": lambda stream: t.ForceFloatX(t.Cast(stream, np.float64, **FEATURES)),
    "flatten": t.Flatten,
    "enlarge": lambda stream: image.MinimumImageDimensions(stream, (30, 9), "bicubic", **FEATURES),
    "rename": lambda stream: t.ScaleAndShift(
        t.Rename(stream, {"features": "targets", "targets": "y"}), 3, 0, which_sources=("targets",)
    ),
    "keep": lambda stream: t.MultiProcessing(t.FilterSources(stream, ("targets",))),
}


@pytest.mark.parametrize("singly", [False, True])
@pytest.mark.parametrize("chain", CHAINS.values(), ids=CHAINS)
def test_a_transformer_gives_the_same_fused_or_not(chain, singly):
    start = (lambda: t.Unpack(pictures())) if singly else pictures
    fused, plain = chain(start()), chain(unfused(start()))
    assert fused.is_fused
    assert not plain.is_fused
    pairs = zip(fused.get_epoch_iterator(True), plain.get_epoch_iterator(True), strict=True)
    for ours, theirs in pairs:
        assert tuple(ours) == tuple(theirs) == fused.sources
        for name in ours:
            np.testing.assert_array_equal(ours[name], theirs[name], strict=True)


def test_renaming_a_source_that_is_not_there_is_as_strict_as_asked():
    names = {"targets": "y", "absent": "z"}
    assert t.Rename(pictures(), names, "ignore").sources == ("features", "y")
    with pytest.warns(UserWarning, match="absent"):
        t.Rename(pictures(), names, "warn")
    with pytest.raises(KeyError, match="absent"):
        t.Rename(pictures(), names)
    with pytest.raises(ValueError, match="quiet"):
        t.Rename(pictures(), names, "quiet")


def test_what_the_engine_cannot_do_runs_in_numpy():
    means = np.array([1, 2, 3]).reshape(3, 1, 1)
    stream = t.Cast(t.ScaleAndShift(pictures(), 1, -means, **FEATURES), "float16", **FEATURES)
    features, _ = next(stream.get_epoch_iterator())
    np.testing.assert_array_equal(features, (PICTURES[:4] - means).astype("float16"), strict=True)
    assert not t.Cast(pictures(), bool).is_fused


@pytest.mark.parametrize("wrap", [t.MultiProcessing, unfused])
def test_crops_are_windows_that_follow_the_epoch_and_the_rng(wrap):
    def crops(seed):
        rng = np.random.RandomState(seed)
        return image.RandomFixedSizeCrop(wrap(pictures()), (5, 7), rng=rng, **FEATURES)

    stream = crops(1)
    for crop, picture in zip(next(stream.get_epoch_iterator())[0], PICTURES, strict=False):
        top, left = crop[1:, 0, 0]
        np.testing.assert_array_equal(crop, picture[:, top : top + 5, left : left + 7])
    assert places(stream) != places(crops(1)) == places(crops(1)) != places(crops(2))


@pytest.mark.parametrize("wrap", [t.MultiProcessing, unfused])
def test_a_crop_reaches_every_place_that_fits_and_no_other(wrap):
    def crops(*window, **sources):
        many = wrap(pictures(schemes.SequentialScheme([0] * 100, 100)))
        return places(image.RandomFixedSizeCrop(many, window, **sources))

    assert {*map(tuple, crops(23, 22, **FEATURES))} == {(y, x) for y in (0, 1) for x in (0, 1, 2)}
    with pytest.raises((hr.DataError, hr.UsageError), match=r"24x24.*25x2"):
        crops(25, 2, **FEATURES)
    with pytest.raises(hr.UsageError, match="targets"):
        crops(1, 1)


def test_a_crops_rng_leaves_the_shuffle_alone():
    plain, cropped = (pictures(schemes.ShuffledScheme(10, 4)) for _ in range(2))
    cropped = image.RandomFixedSizeCrop(cropped, (2, 2), rng=np.random.RandomState(3), **FEATURES)
    assert epoch(plain, 1) == epoch(cropped, 1)


def test_targets_that_are_images_may_be_left_uncropped():
    dataset = IndexableDataset({"features": PICTURES, "targets": PICTURES})
    stream = image.RandomFixedSizeCrop(dataset.get_example_stream(), (2, 2), **FEATURES)
    assert stream.is_fused
    assert [source.shape for source in next(stream.get_epoch_iterator())] == [
        (3, 2, 2),
        (3, 24, 24),
    ]


@pytest.mark.parametrize("wrap", [t.MultiProcessing, unfused])
def test_a_rotation_keeps_the_size_and_leaves_the_corners_bare(wrap):
    stream = image.Random2DRotation(wrap(pictures()), np.pi / 4, **FEATURES)
    turned = np.concatenate([features for features, _ in stream.get_epoch_iterator()])
    assert turned.shape == PICTURES.shape
    assert turned[:, 0, 12, 12].tolist() == PICTURES[:, 0, 12, 12].tolist()
    assert np.count_nonzero(turned[:, 0, 0, 0]) < 5
    with pytest.raises(ValueError, match="radians"):
        image.Random2DRotation(pictures(), 15)


def test_files_in_memory_are_decoded_enlarged_and_flattened():
    files = [io.BytesIO(), io.BytesIO()]
    for number, file in enumerate(files):
        Image.fromarray(pet(number).transpose(1, 2, 0)).save(file, "PNG")
    dataset = IndexableDataset([file.getvalue() for file in files])
    stream = image.ImagesFromBytes(
        DataStream(dataset, iteration_scheme=schemes.SequentialScheme(2, 2))
    )
    stream = t.Flatten(t.ScaleAndShift(image.MinimumImageDimensions(stream, (32, 1)), 2, 0))
    ((rows,),) = stream.get_epoch_iterator()
    assert rows[0].shape == (3 * 32 * 64,)
    np.testing.assert_array_equal(rows[1], 2.0 * pet(1).ravel())


class Mirror(t.SourcewiseTransformer):
    def __init__(self, data_stream, **kwargs):
        kwargs.setdefault("produces_examples", data_stream.produces_examples)
        super().__init__(data_stream, **kwargs)

    def transform_source_batch(self, batch, _):
        return batch[..., ::-1]


def test_a_transformer_of_ones_own_runs_between_built_in_ones():
    scaled = t.ScaleAndShift(pictures(), 2, 0, **FEATURES)
    stream = t.Flatten(Mirror(scaled, **FEATURES))
    assert epoch(stream)[2] == (2.0 * PICTURES[8:, ..., ::-1]).reshape(2, -1).tolist()
    assert stream.profile().epochs[0].examples == 10
    with pytest.raises(NotImplementedError, match="Mirror does not take single examples"):
        epoch(Mirror(t.Unpack(pictures())))


def test_what_a_subclass_overrides_is_never_fused_away():
    class Negated(t.ScaleAndShift):
        def transform_any_source(self, data, name):
            return -super().transform_any_source(data, name)

    class Doubled(IndexableDataset):
        def get_data(self, state=None, request=None):
            return tuple(2 * values for values in super().get_data(state, request))

    class Backwards(schemes.SequentialScheme):
        def get_request_iterator(self):
            return reversed(list(super().get_request_iterator()))

    assert epoch(Negated(numbers(schemes.SequentialScheme(2, 2)), 1, 1)) == [[-1, -2]]
    assert epoch(Doubled(np.arange(3)).get_example_stream()) == [0, 2, 4]
    assert epoch(numbers(Backwards(3, 2))) == [[2], [0, 1]]


def test_a_data_set_of_ones_own_is_reopened_each_epoch():
    class Countdown(Dataset):
        provides_sources = ("number", "square")

        def open(self):
            return iter([2, 1])

        def get_data(self, state=None, request=None):
            number = next(state)
            return self.filter_sources((number, number**2))

    stream = DataStream(Countdown(sources=("square",)))
    assert epoch(stream) == epoch(stream) == [4, 1]


@pytest.mark.parametrize("wrap", [t.MultiProcessing, unfused])
def test_examples_are_batched_as_strictly_as_asked(wrap):
    def batches(strictness=0, **limit):
        examples = t.Unpack(wrap(numbers(schemes.SequentialScheme(7, 2))))
        return epoch(t.Batch(examples, schemes.ConstantScheme(3, **limit), strictness))

    assert batches() == [[0, 1, 2], [3, 4, 5], [6]]
    assert batches(1) == batches(times=2) == [[0, 1, 2], [3, 4, 5]]
    assert batches(num_examples=4) == [[0, 1, 2], [3]]
    with pytest.raises(ValueError, match="1 examples, not 3"):
        batches(2)


def test_sequences_are_filtered_sorted_regrouped_and_padded():
    stream = DataStream(IterableDataset({"words": [[1, 2, 3], [0], [4], [], [5, 6]]}))
    stream = t.Filter(stream, lambda example: example[0] != [0])
    stream = t.Mapping(stream, lambda example: (len(example[0]),), add_sources=("length",))
    stream = t.Batch(stream, schemes.ConstantScheme(9))
    stream = t.Mapping(stream, t.SortMapping(lambda example: example[1]))
    stream = t.Padding(t.Cache(stream, schemes.ConstantScheme(3)), mask_sources=("words",))
    assert stream.sources == ("words", "words_mask", "length")
    assert epoch(stream) == [[[0, 0], [4, 0], [5, 6]], [[1, 2, 3]]]
    assert epoch(stream, 1) == [[[0, 0], [1, 0], [1, 1]], [[1, 1, 1]]]
    assert next(stream.get_epoch_iterator())[0].dtype == np.int64


def test_merged_streams_line_up():
    parts = [numbers(schemes.ShuffledScheme(10, 4), kind) for kind in (np.array, list)]
    stream = t.Mapping(
        t.Merge(parts, ("a", "b")), lambda data: {"gap": data["a"] - data["b"]}, ("gap",), dict
    )
    assert epoch(stream, 2) == [[0] * 4, [0] * 4, [0] * 2]
    with pytest.raises(ValueError, match="2 sources"):
        t.Merge(parts, ("a",))
