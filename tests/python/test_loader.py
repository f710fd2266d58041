import html
import io
import json
import threading

import headrace as hr
import numpy as np
import pytest
from PIL import Image
from support import CROP, NUMBER, PATIENCE, epoch, generated, numbers, two_classes, wait_until


def test_each_loop_is_the_next_epoch_also_after_a_break():
    plain = hr.Loader(two_classes())
    first, second = epoch(plain), epoch(plain)
    assert first != second
    loader = hr.Loader(two_classes(), workers=3, cache_bytes=hr.MiB)
    assert len(loader) == 4
    for _ in loader:
        break
    assert (loader.next_epoch, epoch(loader)) == (1, second)
    loader.set_epoch(0, first_batch=3)
    assert epoch(loader) == first[3:]


def test_a_state_takes_another_loader_to_the_same_place():
    loader = hr.Loader(two_classes())
    loop = iter(loader)
    next(loop)
    resumed = hr.Loader(two_classes())
    resumed.restore(loader.state())
    assert epoch(resumed) == epoch(loop)
    with pytest.raises(hr.UsageError):
        hr.Loader(numbers(4)).restore(loader.state())
    with pytest.raises(hr.DataError):
        resumed.restore("{")


def test_a_sequential_stream_has_no_length_and_no_state():
    loader = hr.Loader(generated(lambda: range(3)))
    assert len(list(loader)) == 2
    with pytest.raises(TypeError, match="no length"):
        len(loader)
    with pytest.raises(hr.UsageError, match="cannot resume"):
        loader.state()


def test_a_loop_keeps_its_loader():
    assert epoch(iter(hr.Loader(numbers(2)))) == [[0, 1]]


def test_a_look_at_one_batch_does_not_end_the_loop_around_it_in_silence():
    loader = hr.Loader(numbers(4))
    with pytest.raises(hr.UsageError, match="a loader of its own"):
        [next(iter(loader)) for _ in loader]
    assert len([next(iter(hr.Loader(loader.stream))) for _ in loader]) == 2


def test_a_queue_gets_back_what_a_closed_loader_did_not_deliver():
    queue = hr.FifoQueue(NUMBER)
    queue.enqueue_many(np.arange(100))
    with hr.Loader(hr.DataStream(queue, hr.SequentialScheme(10)), workers=16) as loader:
        next(iter(loader))
        wait_until(lambda: queue.size == 0)
    assert queue.size == 90
    assert queue.dequeue_many(90)["features"].tolist() == list(range(10, 100))


def test_sorted_classes_are_shuffled_by_blocks_only_from_a_shuffled_pack_or_on_request(tmp_path):
    data = hr.ArrayDataset({"features": np.arange(2000), "targets": np.arange(2000) // 500})
    with pytest.raises(hr.UsageError, match="sorted by 'targets'"):
        hr.DataStream(data, hr.BlockShuffledScheme())
    hr.DataStream(data, hr.BlockShuffledScheme(allow_sorted=True))
    hr.pack(data, tmp_path / "data.hrp", shuffle=True)
    (batch,) = epoch(hr.DataStream(hr.open(tmp_path / "data.hrp"), hr.BlockShuffledScheme(2000)))
    assert sorted(batch) == list(range(2000))


def test_a_closed_loader_refuses_its_loops():
    with hr.Loader(numbers(4)) as loader:
        loop = iter(loader)
    loader.close()
    for use in [lambda: next(loop), loader.profile, loader.state]:
        with pytest.raises(hr.UsageError, match="loader: it is closed"):
            use()


def test_a_second_thread_may_profile_a_loader_but_not_iterate():
    is_inside, may_leave = threading.Event(), threading.Event()

    def on_batch(_):
        is_inside.set()
        may_leave.wait(PATIENCE)

    loader = hr.Loader(numbers(2), on_batch=on_batch)
    consumer = threading.Thread(target=epoch, args=[loader])
    consumer.start()
    is_inside.wait(PATIENCE)
    assert loader.profile().workers >= 1
    with pytest.raises(hr.UsageError, match="another thread is using it"):
        iter(loader)
    with pytest.raises(hr.UsageError, match="while a call is using it"):
        loader.close()
    may_leave.set()
    consumer.join()


def test_merged_streams_come_side_by_side():
    merged = hr.Merge([numbers(4), numbers(2) | hr.Rename({"features": "other"})])
    assert [list(batch) for batch in hr.Loader(merged)] == [["features", "other"]]


def test_a_stream_tells_its_shard_after_any_transformers():
    shard = hr.Shard(1, 2, remainder="pad")
    stream = two_classes(shard=shard) | hr.Flatten()
    assert (stream.shard, hr.Merge([stream]).shard, numbers(2).shard) == (shard, shard, hr.Shard())


def test_a_queue_keeps_tensorflows_contract():
    queue = hr.FifoQueue(NUMBER, capacity=8)
    queue.enqueue(0)
    queue.enqueue_many({"features": [1, 2, 3]})
    assert (queue.size, queue.dequeue()) == (4, {"features": 0})
    assert queue.dequeue_many(2)["features"].tolist() == [1, 2]
    with pytest.raises(hr.UsageError, match="float64"):
        queue.enqueue(0.5)
    queue.close()
    with pytest.raises(hr.Cancelled, match="closed"):
        queue.enqueue(4)
    assert queue.is_closed
    assert queue.dequeue_many(2) is None
    assert queue.dequeue_up_to(2)["features"].tolist() == [3]
    assert queue.dequeue() is None


def test_a_thread_feeds_a_loader_through_a_shuffle_queue():
    queue = hr.RandomShuffleQueue(NUMBER, capacity=20, min_after_dequeue=10, seed=3)

    def produce():
        queue.enqueue_many(np.arange(100))
        queue.close()

    threading.Thread(target=produce).start()
    (seen,) = epoch(hr.DataStream(queue, hr.SequentialScheme(100)))
    assert seen != sorted(seen) == list(range(100))


def test_a_profile_has_figures_prints_and_shows_in_a_notebook(pets, tmp_path):
    trace, told = hr.Trace(), []
    stream = hr.DataStream(hr.open(pets), hr.ShuffledScheme(5)) | CROP
    loader = hr.Loader(stream, workers=1, on_batch=told.append, trace=trace)
    epoch(loader)
    profile = loader.profile()
    assert [(each.examples, each.batches) for each in profile.epochs] == [(12, 3)]
    assert [batch.examples for batch in told] == [5, 5, 2]
    assert {"read", "decode", "consumer"} <= {stage.name for stage in profile.stages}
    assert "decode" in str(profile)
    page = profile.to_html()
    assert "<svg" in page
    assert f'srcdoc="{html.escape(page)}"' in profile._repr_html_()
    assert "Own curve" in profile.to_html(curves=[hr.Curve("Own curve", [2, 1])])
    trace.write_json(tmp_path / "trace.json")
    assert json.loads((tmp_path / "trace.json").read_text())["traceEvents"]


def test_a_contact_sheet_shows_in_a_notebook(tmp_path):
    orange = np.broadcast_to(np.uint8([250, 120, 10])[:, None, None], (4, 3, 8, 8))
    stream = hr.DataStream(hr.ArrayDataset({"features": orange}), hr.SequentialScheme())
    sheet = hr.contact_sheet(stream, examples=3, cell_size=64)
    picture = Image.open(io.BytesIO(sheet._repr_png_())).convert("RGB")
    assert (np.asarray(picture) == [250, 120, 10]).all(axis=2).sum() == 3 * 64 * 64
    sheet.save(tmp_path / "sheet.png")
    assert (tmp_path / "sheet.png").read_bytes() == sheet.png
