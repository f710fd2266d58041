"""The trainer on a real GPU, against the CPU."""

import json
import multiprocessing
import subprocess
import sys

import headrace as hr
import numpy as np
import pytest

GPU = "cuda:0"
ADAM = "adam(0.003, eps=1e-4)"
EVERY_TABLE_LAYER = """
    embedding(wide, 3, pooling=mean, sparse=false) | keep(bag) | embedding(categories, 2)
    | keep(ids) | input(features) | dropout(0.2) | keep(numbers) | concat([bag, ids, numbers])
    | dense(6, name=a) | gelu | keep(t) | dense(6, name=b) | tanh | keep(u) | add([t, u]) | bias
    | sigmoid | dropout(0.3) | dense
"""
EVERY_GRID_LAYER = """
    input(features) | patches(4, width=10) | batch_norm | keep(x) | layer_norm
    | dense(7, axis=patches) | gelu | dense(64, axis=patches) | keep(y) | add([x, y]) | flatten
    | batch_norm | dense
"""


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    rng = np.random.default_rng(1)
    rows = ["age,hours,job,town,label"]
    for _ in range(5000):
        age, hours, job, town = rng.normal(), rng.normal(), rng.integers(9), rng.zipf(2) % 200
        label = "yes" if age + job % 3 + rng.normal() > 1 else "no"
        rows.append(f"{age:.3f},{hours:.3f},job{job},town{town},{label}")
    path = tmp_path_factory.mktemp("table") / "people.csv"
    path.write_text("\n".join(rows))
    return path


@pytest.fixture(scope="module")
def rows(table):
    data = hr.open(table)
    pipeline = hr.fit(hr.choose_preprocessing(data).pipeline, data)
    return hr.DataStream(data, hr.ShuffledScheme(700)) | pipeline


@pytest.fixture(scope="module")
def images(photographs):
    """A batch has over 128 KiB, so it is made in pinned memory."""
    pipeline = "random_resized_crop(32, 32) | random_flip | scale_and_shift(2/255, -1)"
    return hr.DataStream(hr.open(photographs), hr.ShuffledScheme(64)) | hr.parse_pipeline(pipeline)


def trained(model, stream, epochs=2, **options):
    trainer = hr.Trainer(model, stream.schema, **{"optimizer": ADAM, **options})
    loader = hr.Loader(stream)
    losses = [trainer.train_epoch(loader).loss for _ in range(epochs)]
    return trainer, losses


def weights(trainer):
    return np.concatenate([trainer.parameter(name).ravel() for name in trainer.parameter_names()])


def assert_near(actual, expected, tolerance=1e-4):
    assert np.linalg.norm(np.subtract(actual, expected)) <= tolerance * np.linalg.norm(expected)


def assert_trains_as_the_cpu(model, stream, stages=None, **options):
    place = {"stages": stages} if stages else {"device": GPU}
    on_gpu, gpu_losses = trained(model, stream, **place, **options)
    on_cpu, cpu_losses = trained(model, stream, **options)
    assert GPU in {parameter.device for parameter in on_gpu.describe()}
    assert_near(gpu_losses, cpu_losses)
    assert_near(weights(on_gpu), weights(on_cpu))
    batch = next(iter(hr.Loader(stream)))
    assert_near(on_gpu.predict(batch), on_cpu.predict(batch))
    assert_near(on_gpu.evaluate(hr.Loader(stream)).loss, on_cpu.evaluate(hr.Loader(stream)).loss)


@pytest.mark.parametrize(
    "optimizer",
    [
        "sgd(0.2, 0.9, nesterov=true)",
        "adagrad(0.1, eps=1e-3)",
        "adamw(0.01, eps=1e-4)",
        "rmsprop(eps=1e-3, momentum=0.5, centered=true)",
        "ftrl(l1=0.001, lr_power=-0.4)",
    ],
)
def test_every_optimizer_gives_the_cpus_weights(rows, optimizer):
    assert_trains_as_the_cpu(EVERY_TABLE_LAYER, rows, optimizer=optimizer)


def test_wide_and_deep_gives_the_cpus_weights_when_clipped_smoothed_and_weighted(rows):
    options = {"max_gradient_norm": 0.1, "label_smoothing": 0.1, "class_weights": [1, 3]}
    assert_trains_as_the_cpu("wide_deep(32,16)", rows, **options)


@pytest.mark.parametrize("model", ["mixer(patch_size=4)", "mlp(64,32)", EVERY_GRID_LAYER])
def test_image_models_give_the_cpus_weights(images, model):
    stream = images | hr.Flatten() if model.startswith("mlp") else images
    assert_trains_as_the_cpu(model, stream, optimizer="sgd(0.02, 0.9)")


@pytest.mark.parametrize("schedule", ["gpipe", "1f1b", "zero-bubble"])
@pytest.mark.parametrize("devices", [["cpu:0", GPU], [GPU, "cpu:0"]])
def test_stages_on_the_gpu_and_the_cpu_give_the_cpus_weights(rows, devices, schedule):
    stages = hr.StageOptions(devices, microbatches=3, schedule=schedule)
    assert_trains_as_the_cpu("wide_deep(32,16)", rows, stages)


def test_the_same_training_gives_the_same_bits(rows, images):
    for model, stream in [("wide_deep(32,16)", rows), ("mixer(patch_size=4)", images)]:
        first, *others = (weights(trained(model, stream, device=GPU)[0]) for _ in range(4))
        assert all(np.array_equal(first, other) for other in others)


def test_tf32_rounds_more_but_stays_near(images):
    exact, rounded = (
        weights(trained("mlp(256)", images | hr.Flatten(), optimizer="sgd", device=GPU, tf32=on)[0])
        for on in (False, True)
    )
    assert not np.array_equal(rounded, exact)
    assert_near(rounded, exact, 1e-2)


def test_a_checkpoint_moves_between_devices(rows):
    unbroken, _ = trained("wide_deep(32,16)", rows, epochs=3)
    saved = None
    for device in [GPU, "cpu", GPU]:
        trainer = hr.Trainer("wide_deep(32,16)", rows.schema, optimizer=ADAM, device=device)
        loader = hr.Loader(rows)
        if saved is not None:
            hr.restore(trainer, saved, loader=loader)
        trainer.train_epoch(loader)
        saved = hr.take_checkpoint(trainer, loader)
    assert_near(weights(trainer), weights(unbroken))


def small_batch(value=1.0, examples=4):
    features = np.full((examples, 3), value, np.float32)
    return {"features": features, "targets": np.arange(examples) % 2}


def small_trainer(model="mlp(4)", device=GPU):
    schema = hr.ArrayDataset(small_batch(), classes=["a", "b"]).schema
    return hr.Trainer(model, schema, device=device)


def test_a_loss_that_is_not_finite_changes_no_weight():
    trainer = small_trainer()
    before = weights(trainer)
    trainer.step(small_batch(np.inf))
    with pytest.raises(hr.Error, match="the loss is not finite"):
        trainer.take_loss()
    assert np.array_equal(weights(trainer), before)


def test_a_smaller_batch_can_follow_one_that_does_not_fit():
    trainer, fresh = small_trainer("mlp(1000000)"), small_trainer("mlp(1000000)")
    with pytest.raises(hr.Error, match="out of GPU memory"):
        trainer.step(small_batch(examples=200_000))
    for each in (trainer, fresh):
        each.step(small_batch())
    assert np.array_equal(weights(trainer), weights(fresh))


def devices_in_a_child():
    with pytest.raises(hr.Error, match="forked"):
        small_trainer()
    return small_trainer(device="auto").describe()[0].device


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_is_refused_the_gpu_and_the_parent_keeps_it():
    trainer = small_trainer(device="auto")
    assert trainer.describe()[0].device == GPU
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(devices_in_a_child).get(60).startswith("cpu")
    trainer.step(small_batch())
    assert np.isfinite(trainer.take_loss())


def command(*arguments):
    line = [sys.executable, "-m", "headrace", *map(str, arguments), "--json"]
    result = subprocess.run(line, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout), result.stderr


def test_the_command_takes_the_gpu_and_its_model_serves_the_cpu(photographs, tmp_path):
    flags = ["--valid-fraction", 0.2, "--epochs", 40, "--out", tmp_path]
    report, printed = command("train", photographs, *flags)
    assert GPU in json.dumps(report) + printed
    evaluation, _ = command("evaluate", tmp_path, photographs, "--device", "cpu")
    assert evaluation["accuracy"] > 0.9
