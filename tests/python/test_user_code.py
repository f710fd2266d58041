"""Data sets, generators and functions that are written in Python."""

import threading
import time
import traceback

import headrace as hr
import numpy as np
import pytest
from headrace._errors import add_note
from PIL import Image
from support import epoch, generated, numbers


class Reader:
    def __init__(self, get, count=4):
        self.get, self.count = get, count

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        return self.get(index)


def read(get, count=4, **options):
    return hr.DataStream(hr.CustomDataset(Reader(get, count), **options), hr.SequentialScheme(2))


@pytest.mark.parametrize("blocks", [False, True])
def test_anything_with_a_length_and_items_is_a_data_set(blocks):
    stream = read(lambda index: (index / 2, index), keys="abcd", blocks=blocks)
    _, batch = hr.Loader(stream)
    assert (batch["features"].dtype, batch["features"].tolist()) == (np.float32, [1, 1.5])
    assert (batch["targets"].tolist(), batch.example_keys()) == ([2, 3], ["c", "d"])


def test_a_data_sets_bytes_are_decoded_as_an_image(pets):
    stream = read(lambda _: (pets / "cat.0.jpg").read_bytes(), 1) | hr.ChannelsLast()
    (batch,) = hr.Loader(stream)
    assert np.array_equal(batch["features"][0], Image.open(pets / "cat.0.jpg"))


def test_a_data_set_may_call_an_example_bad():
    def get(index):
        if index == 1:
            raise hr.DataError("it is smudged")
        return index

    data = hr.CustomDataset(Reader(get))
    loader = hr.Loader(hr.DataStream(data, hr.SequentialScheme(), on_error="skip"))
    assert epoch(loader) == [[0, 2, 3]]
    assert "it is smudged" in loader.profile().bad[0].error


def test_parts_that_come_from_an_iterator_keep_their_functions():
    joined = hr.concatenate(hr.CustomDataset(range(2)) for _ in range(2))
    assert epoch(hr.DataStream(joined, hr.SequentialScheme())) == [[0, 1, 0, 1]]
    assert epoch(hr.Merge(numbers(2) | hr.Mapping(np.negative) for _ in range(1))) == [[0, -1]]


def test_a_generator_runs_anew_for_each_epoch():
    def count(context):
        yield 10 * context.epoch
        yield {"features": 1}
        yield hr.Batch({"features": np.int8([2, 3, 4])})

    loader = hr.Loader(generated(count, 3, with_context=True))
    assert (epoch(loader), epoch(loader)) == ([[0, 1, 2], [3, 4]], [[10, 1, 2], [3, 4]])


def test_a_mapping_may_change_the_type_and_the_shape():
    pair = hr.Mapping(lambda number: [number, number / 2], dtype=np.float32, shape=[2])
    assert epoch(numbers(2) | pair) == [[[0, 0], [1, 0.5]]]
    (batch,) = hr.Loader(numbers(3, 3) | hr.Mapping(np.arange, shape=[None]))
    assert [row.tolist() for row in batch["features"]] == [[], [0], [0, 1]]


def test_a_mapping_owns_its_argument():
    kept = []

    def double(values):
        kept.append(values)
        values *= 2
        return values

    loader = hr.Loader(numbers(4) | hr.Mapping(double), cache_bytes=hr.MiB)
    assert epoch(loader) == epoch(loader) == [[0, 2], [4, 6]]
    loader.close()
    assert {int(values) for values in kept} == {0, 2, 4, 6}


def test_a_mappings_draws_follow_the_example_and_not_the_workers():
    draw = hr.Mapping(lambda _, context: context.random.integers(1 << 60), with_context=True)
    one, three = (epoch(hr.Loader(numbers(40) | draw, workers=workers)) for workers in [1, 3])
    assert one == three
    assert len(np.unique(one)) == 40


def test_a_filter_fills_the_batches_up_again():
    assert epoch(numbers(10) | hr.Filter(lambda row: row["features"] % 3 == 0)) == [[0, 3], [6, 9]]


class Smudge(Exception):
    pass


def stumble(number):
    if number == 2:
        raise Smudge("on the lens")
    return number


STREAMS_THAT_CALL = {
    "data set": read,
    "generator": lambda function: generated(lambda: map(function, range(4))),
    "mapping": lambda function: numbers(4) | hr.Mapping(function, name="own"),
    "filter": lambda function: (
        numbers(4) | hr.Filter(lambda row: function(row["features"]) >= 0, name="own")
    ),
}


@pytest.mark.parametrize("kind", STREAMS_THAT_CALL)
def test_an_exception_arrives_in_order_with_its_type_and_traceback(kind):
    loop = iter(hr.Loader(STREAMS_THAT_CALL[kind](stumble)))
    assert next(loop)["features"].tolist() == [0, 1]
    with pytest.raises(Smudge, match="on the lens") as caught:
        next(loop)
    innermost = traceback.extract_tb(caught.tb)[-1]
    assert (innermost.name, innermost.line) == ("stumble", 'raise Smudge("on the lens")')
    (note,) = caught.value.__notes__
    assert ("generator" if kind == "generator" else "2") in note


def test_a_traceback_shows_the_note_where_exceptions_take_none_as_in_python_3_10():
    class Old(Exception):
        add_note = property()

    error = Old()
    add_note(error, "at example 2")
    assert error.__notes__ == ["at example 2"]
    assert "at example 2" in traceback.format_exception(error)[0]


def test_a_loop_goes_on_after_an_exception_also_in_its_first_batch():
    loop = iter(hr.Loader(numbers(6, 3) | hr.Mapping(stumble)))
    with pytest.raises(Smudge):
        next(loop)
    assert epoch(loop) == [[3, 4, 5]]


def test_a_stray_stop_iteration_does_not_end_the_epoch_in_silence():
    with pytest.raises(hr.DataError, match="StopIteration"):
        epoch(numbers(2) | hr.Mapping(lambda _: next(iter([]))))


def test_a_callbacks_exception_reaches_the_loop():
    with pytest.raises(Smudge):
        epoch(hr.Loader(numbers(2), on_batch=lambda _: stumble(2)))


@pytest.mark.parametrize("kind", ["data set", "generator", "mapping"])
@pytest.mark.parametrize(
    ("result", "words"), [(0.5, "float64"), ([1, 2], r"\(2"), (None, "None"), ("x", "'x'")]
)
def test_a_result_that_is_not_as_declared_is_an_error(kind, result, words):
    stream = STREAMS_THAT_CALL[kind](lambda number: result if number == 2 else number)
    with pytest.raises((hr.Error, TypeError), match=words):
        epoch(stream)


@pytest.mark.parametrize(
    ("kind", "stage"),
    [("data set", "read"), ("generator", "read"), ("mapping", "own"), ("filter", "own")],
)
def test_the_profile_shows_what_your_code_costs(kind, stage):
    def dawdle(number):
        time.sleep(0.02)
        return number

    loader = hr.Loader(STREAMS_THAT_CALL[kind](dawdle))
    epoch(loader)
    busy = {each.name: each.busy_seconds for each in loader.profile().stages}
    assert busy[stage] >= 4 * 0.02


def test_a_worker_keeps_its_thread_locals_between_calls():
    local = threading.local()

    def count_calls(_):
        local.calls = getattr(local, "calls", 0) + 1
        return local.calls

    assert np.max(epoch(hr.Loader(numbers(8) | hr.Mapping(count_calls), workers=1))) >= 8


def test_a_function_may_run_a_loader_of_its_own():
    stream = numbers(4) | hr.Mapping(lambda count: np.sum(epoch(numbers(count + 1, 8))))
    assert epoch(stream) == [[0, 1], [3, 6]]
