"""Label smoothing and class weights, beside PyTorch's."""

import headrace as hr
import numpy as np
import pytest
import torch
from support import generated
from torch.nn import functional

RANDOM = np.random.default_rng(0)
FEATURES = RANDOM.normal(size=(12, 3)).astype(np.float32)
LABELS = np.arange(12) ** 2 // 5 % 4
SHARES = RANDOM.dirichlet(np.ones(4), size=12).astype(np.float32)
WEIGHTS = [0.5, 3, 0, 1.25]


def dataset(targets, classes="abcd"):
    return hr.ArrayDataset(
        {"features": FEATURES[: len(targets)], "targets": np.asarray(targets)}, classes=[*classes]
    )


def expect_step_as_in_pytorch(targets, classes, pytorch_loss, **options):
    sources = [
        hr.SourceSpec("features", shape=[3]),
        hr.SourceSpec("targets", targets.dtype, targets.shape[1:]),
    ]
    trainer = hr.Trainer("linear", hr.Schema(sources, [*classes]), optimizer="sgd(1)", **options)
    names = ["0.weight", "0.bias"]
    before = [torch.tensor(trainer.parameter(name), requires_grad=True) for name in names]
    loss = pytorch_loss(functional.linear(torch.tensor(FEATURES), *before), torch.tensor(targets))
    loss.backward()
    trainer.step({"features": FEATURES, "targets": targets})
    assert trainer.take_loss() == pytest.approx(loss.item(), rel=1e-6)
    for name, old in zip(names, before, strict=True):
        gradient = old.detach().numpy() - trainer.parameter(name)
        np.testing.assert_allclose(gradient, old.grad.numpy(), atol=1e-6)


@pytest.mark.parametrize("targets", [LABELS, SHARES], ids=["numbers", "shares"])
@pytest.mark.parametrize(("smoothing", "weights"), [(0.2, None), (0, WEIGHTS), (0.2, WEIGHTS)])
def test_cross_entropy_has_pytorchs_loss_and_gradients(targets, smoothing, weights):
    loss = torch.nn.CrossEntropyLoss(weights and torch.tensor(weights), label_smoothing=smoothing)
    options = {"label_smoothing": smoothing, "class_weights": weights}
    expect_step_as_in_pytorch(targets, "abcd", loss, **options)


@pytest.mark.parametrize("targets", [LABELS % 2, np.stack([SHARES[:, 0], 1 - SHARES[:, 0]], 1)])
def test_one_logit_learns_as_two_would_with_the_first_at_zero(targets):
    def loss(logit, wanted):
        logits = torch.cat([torch.zeros_like(logit), logit], 1)
        return functional.cross_entropy(logits, wanted, torch.tensor([0.5, 3]), label_smoothing=0.2)

    options = {"loss": "binary_cross_entropy", "label_smoothing": 0.2, "class_weights": [0.5, 3]}
    expect_step_as_in_pytorch(targets, "ab", loss, **options)


def test_each_tag_is_smoothed_towards_a_half():
    def loss(logits, wanted):
        return functional.binary_cross_entropy_with_logits(logits, 0.8 * wanted + 0.1)

    tags = (SHARES > 0.2).astype(np.float32)
    expect_step_as_in_pytorch(tags, "abcd", loss, loss="binary_cross_entropy", label_smoothing=0.2)


@pytest.mark.parametrize("weights", [{"b": 3, "c": 0}, {2: 0, 1: 3}, np.array([1, 3, 0, 1])])
def test_weights_may_come_by_name_by_number_or_as_an_array(weights):
    loss = torch.nn.CrossEntropyLoss(torch.tensor([1.0, 3, 0, 1]))
    expect_step_as_in_pytorch(LABELS, "abcd", loss, class_weights=weights)


@pytest.mark.parametrize(
    ("weights", "message"),
    [({"e": 2}, "'e' is not the name"), ({4: 2}, "4 is not"), ("balanced", "balanced_class_w")],
)
def test_weights_that_name_no_class_are_refused(weights, message):
    with pytest.raises(hr.UsageError, match=message):
        hr.Trainer("linear", dataset(LABELS).schema, class_weights=weights)


def test_balanced_weights_give_each_class_that_occurs_the_same_part():
    data = dataset([0, 0, 0, 0, 0, 0, 1, 1, 3])
    assert hr.balanced_class_weights(data) == [0.5, 1.5, 1, 3]
    shard = hr.DataStream(data, hr.SequentialScheme(2), shard=hr.Shard(1, 2))
    assert hr.balanced_class_weights(shard | "one_hot(4)") == [0.5, 1.5, 1, 3]


def test_balanced_weights_need_classes_that_can_be_counted():
    with pytest.raises(hr.UsageError, match="the data has no classes"):
        hr.balanced_class_weights(dataset([0.5, 1.5], classes=""))
    with pytest.raises(hr.UsageError, match="generator cannot be counted"):
        hr.balanced_class_weights(generated(lambda: iter([])))
