import headrace as hr
import numpy as np
import pytest

ECHO = "input(features) | bias"


def loader_of(features, targets, pipeline="", **options):
    data = hr.ArrayDataset({"features": np.float32(features), "targets": targets}, **options)
    return hr.Loader(hr.DataStream(data, hr.SequentialScheme(3)) | pipeline)


def test_classes_have_their_figures_and_a_confusion_matrix():
    scores = [[2, 1, 0], [1, 2, 0], [0, 2, 1], [2, 1, 0]]
    loader = loader_of(scores, np.array([0, 0, 1, 2]), classes=["<cat>", "dog", "owl"])
    result = hr.Trainer(ECHO, loader.stream.schema, tf32=True).evaluate(loader)
    assert result.confusion_matrix().tolist() == [[1, 1, 0], [0, 1, 0], [1, 0, 0]]
    assert result.confusion[-1] == hr.ConfusionCell(actual=2, predicted=0, count=1)
    dog = hr.ClassFigures(name="dog", precision=0.5, recall=1, f1=2 / 3, support=1)
    assert (result.classes[1], result.top_k_accuracy) == (dog, [0.5, 0.75, 1])
    expected = {"loss": result.loss, "accuracy": 0.5, "macro_f1": 7 / 18}
    assert result.metrics() == pytest.approx(expected)
    assert "    1     0.5000  1.0000  0.6667         1  dog\n" in str(result)
    assert "&#60;cat&#62;" in loader.profile().to_html(evaluation=result)


def test_a_regression_is_measured_in_its_targets_own_units():
    outputs, targets = [[0], [1], [2], [6]], np.float32([100, 120, 110, 130])
    loader = loader_of(outputs, targets, "standardize_targets(100, 10)")
    trainer = hr.Trainer(ECHO, loader.stream.schema)
    expected = pytest.approx({"loss": 2.75, "rmse": 275**0.5, "mae": 12.5, "r2": -1.2})
    assert trainer.evaluate(loader).metrics() == expected
    scale = hr.target_scale(loader.stream.pipeline)
    batch = {"features": outputs, "targets": [0, 2, 1, 3]}
    assert trainer.evaluate(batch, target_scale=scale).metrics() == expected
    with pytest.raises(hr.UsageError, match="target_scale is for a batch"):
        trainer.evaluate(loader, target_scale=scale)


def test_a_run_takes_class_weights_and_keeps_the_classes_of_its_last_and_best_epochs():
    features = np.zeros((8, 1), np.float32)
    data = hr.ArrayDataset({"features": features, "targets": np.arange(8) % 2}, classes=["a", "b"])
    # It learns to favour b ever more, which the even validation data makes worse each epoch.
    options = {"model": "linear", "optimizer": "sgd(1)", "class_weights": {"a": 0}, "epochs": 4}
    results = [epoch.valid for epoch in hr.train(data, valid=data, **options).epochs]
    assert [len(result.classes) for result in results] == [2, 0, 0, 2]
    assert results[-1].confusion_matrix().tolist() == [[0, 4], [0, 4]]
