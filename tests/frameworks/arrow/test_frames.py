"""Frames and Arrow's tables, beside the CSV files that they are saved as."""

import datetime
import decimal
import gc
import weakref

import headrace as hr
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from arrow_support import assert_alike, encoded, passed_over, picture, planes, sources, whole


@pytest.fixture(scope="module")
def people():
    random = np.random.default_rng(1)
    count = 9000
    age = random.integers(17, 90, count)
    job = random.choice(["clerk", " smith ", "?", "pâtissier", "a long title of some kind"], count)
    return pd.DataFrame(
        {
            "age": age,
            "gain": np.where(random.random(count) < 0.1, np.nan, random.normal(size=count)),
            " children": pd.array([None, 0, 1, 2] * (count // 4), "Int64"),
            "job": job,
            "town": pd.Categorical(random.choice(["Ely", "Rye", None], count)),
            "owns": random.random(count) < 0.5,
            "born": pd.to_datetime(random.integers(-(10**9), 10**9, count), unit="s"),
            "hired": random.choice(["31/01/2024", "01/02/2024"], count),
            "price": random.choice(["$1,200.50", "$7"], count),
            "card": random.integers(2**60, 2**61, count),
            "notes": [None] * count,
            "income": np.where((age > 50) ^ (job == "clerk"), ">50K", "<=50K"),
        }
    )


@pytest.fixture(scope="module")
def saved(people, tmp_path_factory):
    path = tmp_path_factory.mktemp("people") / "people.csv"
    people.to_csv(path, index=False)
    return hr.open(path)


def in_chunks(frame):
    padded = pa.table(pd.concat([frame.head(3), frame], ignore_index=True))
    return pa.Table.from_batches(padded.slice(3).to_batches(1001))


FORMS = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "chunks": in_chunks,
    "reader": lambda frame: in_chunks(frame).to_reader(),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_frame_gives_what_its_csv_file_does(form, people, saved):
    data = hr.open(FORMS[form](people))

    assert_alike(data, saved)
    assert (hr.account(data).format, hr.account(data).target) == ("arrow", "income")
    fitted = [hr.fit(hr.choose_preprocessing(each).pipeline, each) for each in (data, saved)]
    assert str(fitted[0]) == str(fitted[1])


def test_a_parquet_table_gives_what_its_csv_file_does(people, saved, tmp_path):
    people.to_parquet(tmp_path / "people.parquet", row_group_size=2000)
    for limit in (0, 1):
        data = hr.open(tmp_path / "people.parquet", table=hr.TableOptions(memory_limit=limit))
        assert_alike(data, saved)


def test_wide_and_deep_learns_from_a_frame(people):
    data = hr.ArrowDataset(people)
    pipeline = hr.fit(hr.choose_preprocessing(data).pipeline, data)
    stream = hr.DataStream(data, hr.ShuffledScheme(64), seed=1) | pipeline
    trainer = hr.Trainer("wide_deep(32)", stream.schema, optimizer=hr.Adam(0.02), device="cpu")
    with hr.Loader(stream) as loader:
        losses = [trainer.train_epoch(loader).loss for _ in range(3)]
    assert losses[-1] < 0.1


def test_a_frame_is_read_by_a_csv_files_layout(people, saved):
    shuffled = people[[*reversed(people.columns)]].assign(extra=1).head(50)
    options = hr.TableOptions(layout=hr.table_layout(saved))

    data = hr.open(shuffled, table=options)

    assert_alike(data, saved[:50])
    assert passed_over(data) == ["1 column that the training data lacks: 'extra'"]
    assert "targets" not in hr.open(shuffled.drop(columns="income"), table=options).schema
    with pytest.raises(hr.DataError, match="row 0: expected a number in the column 'age'"):
        hr.open(shuffled.assign(age=people["born"]), table=options)


@pytest.mark.parametrize(
    "labels",
    [[True, False] * 20, [2, 10] * 20, [1.0, 0.0] * 20, np.arange(40) / 8, [-1, 1] * 20],
    ids=["flags", "codes", "whole floats", "quantities", "signs"],
)
def test_targets_are_those_of_the_csv_file(labels, tmp_path):
    frame = pd.DataFrame({"x": range(40), "y": labels})
    frame.to_csv(tmp_path / "pandas.csv", index=False)
    assert_alike(hr.open(frame), hr.open(tmp_path / "pandas.csv"))
    pl.from_pandas(frame).write_csv(tmp_path / "polars.csv")
    assert_alike(hr.open(pl.from_pandas(frame)), hr.open(tmp_path / "polars.csv"))


def test_categories_keep_an_order_that_was_chosen():
    sizes, order = ["small", "large", "small"], ["small", "medium", "large"]
    chosen = [
        pd.DataFrame({"x": [1, 2, 3], "size": pd.Categorical(sizes, order)}),
        pl.DataFrame({"x": [1, 2, 3], "size": pl.Series(sizes, dtype=pl.Enum(order))}),
    ]
    for data in map(hr.open, chosen):
        assert (list(data.schema.classes), hr.labels(data).tolist()) == (order, [0, 2, 0])

    by_chance = pl.DataFrame({"x": [1, 2, 3], "size": pl.Series(sizes, dtype=pl.Categorical)})
    assert list(hr.open(by_chance).schema.classes) == ["large", "small"]


def test_a_categorical_input_is_text_even_if_it_looks_like_numbers():
    frame = pd.DataFrame({"zip": pd.Categorical([10001, 94103]), "y": ["a", "b"]})
    assert list(hr.open(frame).schema["texts"].columns) == ["zip"]


def test_an_index_is_no_column_unless_it_is_asked_for():
    frame = pd.DataFrame({"id": [7, 5, 6], "x": [1.5, 2, 3], "y": ["a", "b", "a"]})
    frame.attrs["scale"] = float("nan")
    assert hr.account(hr.open(frame.iloc[[2, 0, 1]])).target == "y"

    data = hr.open(frame.set_index("id"))
    assert (hr.account(data).target, passed_over(data)) == ("y", ["the index column 'id'"])
    asked = hr.open(frame.set_index("id"), columns=["id", "x"], table=hr.TableOptions(target="y"))
    assert list(asked.schema["numbers"].columns) == ["id", "x"]


def test_decimals_dates_and_zones_become_numbers():
    zone = datetime.timezone(datetime.timedelta(hours=6))
    table = pa.table(
        {
            "amount": [decimal.Decimal("-12.10")],
            "day": [datetime.date(1970, 1, 11)],
            "time": [datetime.datetime(1970, 1, 2, 12, tzinfo=zone)],
            "half": pa.array(np.array([1.5], np.float16)),
        }
    )
    data = hr.open(table, table=hr.TableOptions(task="none"))
    assert data[0]["numbers"].tolist() == [-12.1, 10, 1.25, 1.5]


def test_stored_numbers_heed_marks_and_ignore_the_decimal_comma():
    frame = pd.DataFrame({"x": [1.234, -999, np.inf], "typed": ["1,5"] * 3, "y": [1.125] * 3})
    with pytest.raises(hr.DataError, match="row 2: the column 'x' is inf"):
        hr.open(frame)

    options = hr.TableOptions(missing=["-999", "inf"], decimal_mark=",")
    batch = whole(hr.open(frame, table=options))
    np.testing.assert_equal(batch["numbers"], [[1.234, 1.5], [np.nan, 1.5], [np.nan, 1.5]])
    assert batch["targets"].tolist() == [1.125] * 3


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pa.table({"x": [1], "wait": [datetime.timedelta(1)]}), "'wait' has the type duration"),
        (pl.DataFrame({"x": [1], "words": [["a"]]}), "'words' has the type list of text"),
        (pa.table({"x": [1], "place": [{"a": 1}]}), "'place' has the type struct.*flatten"),
        (pd.DataFrame({"x": [1, 2], "mixed": [1, "a"]}), "cannot be given to Arrow.*mixed"),
        (pd.DataFrame({"x": [1], "month": [pd.Period("2024-01")]}), "'month' has the type 'pandas"),
        (pa.table([[1], [2]], ["x", "x"]), "two columns are called 'x'"),
        (pd.DataFrame({"x": [], "y": []}), "it has no rows"),
        (pd.DataFrame({"label": [1], "target": [2]}), "could be the column 'label' or 'target'"),
    ],
)
def test_what_cannot_be_read_is_named(data, cause):
    with pytest.raises(hr.DataError, match=cause):
        hr.open(data)


def test_wrong_calls_say_what_is_expected(tmp_path):
    frame = pl.DataFrame({"height": [1], "y": [2]})
    with pytest.raises(TypeError, match="got LazyFrame; collect"):
        hr.open(frame.lazy())
    with pytest.raises(hr.UsageError, match=r"'heigth'.*'height'"):
        hr.open(frame, columns=["heigth"])
    with pytest.raises(hr.UsageError, match="no split 'test'"):
        hr.open(frame, split="test")
    (tmp_path / "a.csv").write_text("x,y\n1,a\n2,b\n")
    with pytest.raises(hr.UsageError, match="are for Parquet, and its format is table"):
        hr.open(tmp_path / "a.csv", columns=["x"])


def test_a_streams_own_failure_is_reported():
    def batches():
        yield pa.record_batch({"x": [1]})
        raise RuntimeError("the query failed")

    reader = pa.RecordBatchReader.from_batches(pa.schema({"x": pa.int64()}), batches())
    with pytest.raises(hr.DataError, match=r"cannot read its rows: .*the query failed$"):
        hr.open(reader)


def test_buffers_are_shared_for_as_long_as_a_loader_needs_them():
    values = np.arange(4.0)
    alive = weakref.ref(values)
    data = hr.open(pa.table({"x": values, "y": list("abab")}))
    values[0] = 9
    loader = hr.Loader(hr.DataStream(data, hr.SequentialScheme(4)))
    del values, data
    gc.collect()

    assert next(iter(loader))["numbers"][:, 0].tolist() == [9, 1, 2, 3]
    loader.close()
    del loader
    gc.collect()
    hr.open(pa.table({"x": [1]}))  # Any call frees what other threads have dropped.
    assert alive() is None


def test_lists_and_tensors_become_arrays():
    values = np.arange(24, dtype=np.float32).reshape(4, 2, 3)
    labels = [0, 1, 0, 1]
    forms = [
        pa.table({"x": pa.FixedShapeTensorArray.from_numpy_ndarray(values), "y": labels}),
        pl.DataFrame({"x": values, "y": labels}),
        pd.DataFrame({"x": [list(rows) for rows in values], "y": labels}),
    ]
    for form in forms:
        data = hr.open(form[1:])
        assert sources(data) == ["features: float32 (2, 3)", "targets: int64 ()"]
        np.testing.assert_equal(whole(data), {"features": values[1:], "targets": labels[1:]})


def test_pixels_in_a_tensor_get_their_channels_first():
    pixels = np.stack([np.asarray(picture(seed)) for seed in range(2)])
    data = hr.open(pa.table({"x": pa.FixedShapeTensorArray.from_numpy_ndarray(pixels)}))
    np.testing.assert_equal(whole(data)["features"], pixels.transpose(0, 3, 1, 2))


def test_text_and_tokens_are_ragged_sources():
    frame = pl.DataFrame({"text": ["a", "more than twelve bytes"], "label": ["no", "yes"]})
    assert sources(hr.open(frame)) == ["texts: int64 (1)", "targets: int64 ()"]
    words = whole(hr.open(frame, as_table=False))["text"]
    assert [bytes(words[row]).decode() for row in range(2)] == frame["text"].to_list()

    tokens = frame.with_columns(ids=pl.Series([[], [4, 5]], dtype=pl.List(pl.Int32)))
    ids = whole(hr.open(tokens, columns=["ids", "label"]))["features"]
    assert (ids[0].tolist(), ids[1].tolist()) == ([], [4, 5])


def test_a_frame_of_paths_gives_what_its_list_of_images_does(tmp_path):
    names = [f"{number}.jpg" for number in range(4)]
    for number, name in enumerate(names):
        picture(number).save(tmp_path / name)
    frame = pd.DataFrame({"id": range(4), "file": names, "breed": ["pug", "lab"] * 2})
    frame.to_csv(tmp_path / "list.csv", index=False)
    frame.to_parquet(tmp_path / "list.parquet")

    assert_alike(hr.open(frame, root=tmp_path), hr.open(tmp_path / "list.csv"))
    assert_alike(hr.open(tmp_path / "list.parquet"), hr.open(tmp_path / "list.csv"))
    assert "texts" in hr.open(frame, as_table=True).schema


def test_images_are_known_by_their_bytes_and_notes_are_passed_over():
    frame = pl.DataFrame({"png": [encoded(0), encoded(1)], "a": [1, 2], "b": ["x", "y"]})
    with pytest.raises(hr.DataError, match="the target could be the column 'a' or 'b'"):
        hr.open(frame)

    data = hr.open(frame, table=hr.TableOptions(target="b"))

    np.testing.assert_equal(data[1]["features"], planes(picture(1)))
    assert (list(data.schema.classes), passed_over(data)) == (["x", "y"], ["the column 'a'"])
