import headrace as hr
import numpy as np
import pytest
from headrace import layers
from support import two_classes

STREAM = two_classes()


def weights_of(trainer):
    return np.concatenate([trainer.parameter(name).ravel() for name in trainer.parameter_names()])


def trained(**options):
    trainer = hr.Trainer(hr.Mlp([8, 8]), STREAM.schema, **options)
    trainer.train_epoch(hr.Loader(STREAM))
    return trainer


def test_a_model_learns_from_a_loader():
    trainer = hr.Trainer("mlp(8)", STREAM.schema, optimizer=hr.Adam(0.05))
    loader, steps = hr.Loader(STREAM), []
    reports = [trainer.train_epoch(loader, on_batch=steps.append) for _ in range(10)]
    assert reports[-1].loss < reports[0].loss / 4
    assert [step.examples for step in steps] == [16, 32, 48, 64] * 10
    evaluation = trainer.evaluate(loader)
    assert (trainer.loss, evaluation.examples) == ("cross_entropy", 64)
    assert min(evaluation.accuracy, evaluation.auc) > 0.95
    assert trainer.predict({"features": [[-2, 0, 0, 0], [2, 0, 0, 0]]}).argmax(1).tolist() == [0, 1]


def test_a_step_on_your_own_arrays_follows_the_gradient():
    schema = hr.Schema([hr.SourceSpec("features", shape=[2]), hr.SourceSpec("targets")])
    model = hr.Model(layers.dense(layers.input("features"), bias=False, name="w"))
    trainer = hr.Trainer(model, schema, optimizer=hr.Sgd(0.25), loss="mse")
    trainer.set_parameter("w.weight", [[1, 1]])
    batch = {"features": [[1, 2]], "targets": [1]}
    assert trainer.evaluate(batch).loss == 4
    trainer.step(batch)
    assert (trainer.take_loss(), trainer.take_loss()) == (4, None)
    assert trainer.parameter("w.weight").tolist() == [[0, -1]]


def test_layers_and_schedules_are_what_their_text_is():
    ids = layers.embedding("ids", 4, pooling="mean")
    left, right = layers.tanh(layers.bias(ids)), layers.sigmoid(layers.dropout(ids, 0.5))
    model = hr.Model(layers.concat([layers.gelu(layers.add([left, right])), layers.relu(ids)]))
    assert str(hr.parse_model(str(model))) == str(model)
    assert str(hr.WideDeep([4, 2])) == str(hr.parse_model("wide_deep(4,2)"))
    assert str(hr.LinearModel()) == "linear"
    assert hr.Warmup(4).factor(0) == 0.25
    assert hr.StepDecay(2, 0.5).factor(4) == 0.25
    assert str(hr.CosineDecay(9)) == str(hr.parse_learning_rate_schedule("cosine", total_steps=9))


def test_the_options_that_shape_a_step_reach_it():
    usual = weights_of(trained(optimizer="sgd(0.1)"))
    for option in [
        {"seed": 2},
        {"learning_rate_schedule": hr.Warmup(4)},
        {"max_gradient_norm": 1e-3},
    ]:
        assert not np.array_equal(weights_of(trained(optimizer="sgd(0.1)", **option)), usual)
    assert np.array_equal(weights_of(trained(optimizer="sgd(0.1)", threads=1)), usual)


def test_a_group_learns_in_its_own_way():
    group = hr.ParameterGroup("0", optimizer=hr.Sgd(), learning_rate_multiplier=0)
    trainer, fresh = trained(groups=[group]), hr.Trainer(hr.Mlp([8, 8]), STREAM.schema)
    assert np.array_equal(trainer.parameter("0.weight"), fresh.parameter("0.weight"))
    first = trainer.describe()[0]
    assert (first.name, first.shape, first.optimizer) == ("0.weight", (8, 4), str(hr.Sgd()))


@pytest.mark.parametrize("schedule", ["gpipe", "1f1b", "zero-bubble"])
def test_stages_train_as_one_device_does(schedule):
    placement = {"0": "cpu:0", "2": "cpu:1", "4": "cpu:1"}
    devices = ["cpu:0", "cpu:1"]
    staged = trained(
        stages=hr.StageOptions(devices, placement=placement, microbatches=2, schedule=schedule)
    )
    assert [each.device for each in staged.describe()] == ["cpu:0"] * 2 + ["cpu:1"] * 4
    assert weights_of(staged) == pytest.approx(weights_of(trained(device="cpu")), abs=1e-5)


def test_a_device_that_is_not_there_is_named():
    with pytest.raises(hr.Error, match="cuda:99"):
        hr.Trainer("linear", STREAM.schema, device="cuda:99")
    with pytest.raises(hr.UsageError, match="abacus"):
        hr.Trainer("linear", STREAM.schema, device="abacus")


def test_auto_takes_a_device_that_is_listed():
    devices = hr.list_devices()
    assert bool(devices.gpus) != bool(devices.why_no_gpus)
    usable = [gpu.device for gpu in devices.gpus if not gpu.problem]
    assert trained(device="auto").describe()[0].device == [*usable, "cpu"][0]


def test_the_cpus_kernels_pass_their_check():
    assert {(check.values > 0, check.failure) for check in hr.check_device("cpu")} == {(True, "")}


def test_without_a_launcher_a_rank_is_alone():
    ranks = hr.Ranks.join()
    assert (ranks.shard, ranks.gather(b"\0\xff")) == (
        hr.Shard(remainder="allow_empty"),
        [b"\0\xff"],
    )
    assert np.array_equal(weights_of(trained(ranks=ranks)), weights_of(trained()))


def test_a_run_goes_on_from_a_checkpoint_taken_in_mid_epoch(tmp_path):
    trainer, loader = hr.Trainer("mlp(8)", STREAM.schema), hr.Loader(STREAM)

    def save(report):
        if report.batches == 2:
            checkpoint = hr.take_checkpoint(trainer, loader)
            checkpoint.notes["by"] = "me"
            hr.save_checkpoint(checkpoint, tmp_path / "run.safetensors")

    trainer.train_epoch(loader, on_batch=save)
    saved = hr.load_checkpoint(tmp_path / "run.safetensors")
    assert (saved.notes, saved.schema) == ({"by": "me"}, STREAM.schema)
    resumed, its_loader = hr.Trainer(saved.model, saved.schema, seed=9), hr.Loader(STREAM)
    hr.restore(resumed, saved, loader=its_loader)
    assert resumed.train_epoch(its_loader).batches == 2
    assert np.array_equal(weights_of(resumed), weights_of(trainer))
    hr.restore(resumed, hr.Checkpoint(weights=saved.weights))
    assert np.array_equal(resumed.parameter("0.weight"), saved.weights["0.weight"])


def test_a_callback_ends_the_epoch_by_raising():
    trainer = hr.Trainer("linear", STREAM.schema)
    with pytest.raises(ZeroDivisionError):
        trainer.train_epoch(hr.Loader(STREAM), on_batch=lambda _: 1 / 0)
    assert trainer.train_epoch(hr.Loader(STREAM)).batches == 4
