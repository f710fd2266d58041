"""Whole runs, and the models that they save."""

import headrace as hr
import numpy as np
import pytest
from PIL import Image

PIXELS = np.random.default_rng(0).integers(0, 256, (24, 3, 6, 8), np.uint8)
SMALL = {"model": "mlp(4)", "batch_size": 8, "valid_fraction": 0.25}


def pictures(classes=("a", "b", "c")):
    return hr.ArrayDataset({"features": PIXELS, "targets": np.arange(24) % 3}, classes=classes)


def test_a_run_predicts_alike_for_every_form_of_its_data(tmp_path):
    result = hr.train(pictures(), **SMALL, epochs=2, folder=tmp_path / "run")
    run = hr.SavedRun(tmp_path / "run")
    assert run.evaluate(run.held_out(pictures())).loss == result.epochs[1].valid.loss
    expected = hr.SavedRun(result.model).predict(pictures(), top=2)
    assert expected.top_classes.tolist() == np.argsort(-expected.values)[:, :2].tolist()
    assert expected.top_names[5] == [run.classes[label] for label in expected.top_classes[5]]
    image = Image.fromarray(PIXELS[0].transpose(1, 2, 0))
    image.save(tmp_path / "one.png")
    loader = hr.Loader(hr.DataStream(pictures(), hr.SequentialScheme(5)))
    for data in [loader, tmp_path / "one.png", image, image.convert("RGBA"), PIXELS[0]]:
        np.testing.assert_allclose(run.predict(data).values[0], expected.values[0], atol=1e-6)


def test_a_regression_predicts_in_the_files_units(tmp_path):
    rows = "".join(f"{row % 9 / 2},{1000.5 + 25 * (row % 9)}\n" for row in range(90))
    (tmp_path / "train.csv").write_text("rooms,price\n" + rows)
    (tmp_path / "new.csv").write_text("rooms\n2\n")
    data = hr.open(tmp_path / "train.csv", table=hr.TableOptions(task="regression"))
    assert hr.choose_settings(data, model="linear").epochs > hr.choose_settings(data).epochs
    run = hr.SavedRun(hr.train(data, model="linear").model)
    assert run.predict(tmp_path / "new.csv").values.tolist() == [[pytest.approx(1100.5, abs=1)]]
    assert run.evaluate(tmp_path / "train.csv").loss < 1e-3


def test_a_path_to_validate_on_is_read_as_the_training_data_was(tmp_path):
    rows = "".join(f"{row % 7 / 2},{'abc'[row % 3]}\n" for row in range(30))
    (tmp_path / "train.csv").write_text("size,label\n" + rows)
    (tmp_path / "valid.csv").write_text("label,size\nb,0.5\nc,1.5\nc,2.5\n")
    result = hr.train(tmp_path / "train.csv", valid=tmp_path / "valid.csv", epochs=1)
    supports = {each.name: each.support for each in result.epochs[0].valid.classes}
    assert supports == {"a": 0, "b": 1, "c": 2}


def test_validation_data_with_other_classes_is_refused_before_any_step():
    steps = []
    with pytest.raises(hr.UsageError, match="open it with the training data's classes"):
        hr.train(pictures(), valid=pictures(("a", "c", "b")), on_batch=steps.append)
    assert steps == []


def test_ctrl_c_saves_and_the_run_resumes_with_its_own_settings(tmp_path):
    def interrupt(report):
        if report.batches == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        hr.train(pictures(), **SMALL, epochs=2, folder=tmp_path, on_batch=interrupt)
    with pytest.raises(hr.UsageError, match="add resume=True"):
        hr.train(pictures(), folder=tmp_path)
    notices = []
    resumed = hr.train(pictures(), folder=tmp_path, resume=True, on_notice=notices.append)
    assert "after 0 epochs and 2 batches" in notices[0]
    np.testing.assert_equal(
        resumed.model.weights, hr.train(pictures(), **SMALL, epochs=2).model.weights
    )
    with pytest.warns(UserWarning, match="until now it learnt with adam"):
        hr.train(pictures(), folder=tmp_path, resume=True, optimizer=hr.Adam(0.5), epochs=3)


def test_a_scheme_and_a_range_choose_the_examples():
    seen = []
    scheme = hr.SequentialScheme(7, drop_last=True)
    hr.train(pictures(), epochs=1, scheme=scheme, valid_subset=range(2, 7), on_epoch=seen.append)
    assert [(epoch.train.examples, epoch.valid.examples) for epoch in seen] == [(14, 5)]


def test_a_run_with_a_function_of_your_own_stops_when_asked_and_predicts_on_a_loader():
    seen = []
    pipeline = hr.Mapping(lambda image: 255 - image) | "scale_and_shift(1/255, 0)"
    stop = {"on_epoch": seen.append, "should_stop": lambda: len(seen) == 2}
    result = hr.train(pictures(), **SMALL, pipeline=pipeline, **stop)
    assert len(result.epochs) == 2
    loader = hr.Loader(hr.DataStream(pictures(), hr.SequentialScheme()) | pipeline)
    assert hr.SavedRun(result.model).predict(loader).values.shape == (24, 3)


def test_saved_weights_start_a_trainer_or_a_run_with_a_new_head(tmp_path):
    saved = hr.train(pictures(), **SMALL, epochs=1, folder=tmp_path).model
    other = pictures(["b", "a", "c"])
    stream = hr.DataStream(other, hr.SequentialScheme()) | saved.pipeline
    trainer = hr.Trainer("mlp(4)", stream.schema)
    assert hr.start_from(trainer, saved) == ["2.weight", "2.bias"]
    frozen = hr.train(other, init=tmp_path, optimizer="sgd(lr=0)", epochs=1).model.weights
    np.testing.assert_equal(frozen, {name: trainer.parameter(name) for name in frozen})
    np.testing.assert_equal(frozen["0.weight"], saved.weights["0.weight"])
