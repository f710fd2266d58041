"""The layers on grids beside PyTorch's modules, and `mixer` beside timm's."""

import headrace as hr
import numpy as np
import pytest
import torch
from timm.models import MlpMixer
from torch import nn

SHAPE = (3, 16, 16)


def batch(seed, size):
    random = np.random.default_rng(seed)
    features = random.normal(size=(size, *SHAPE)).astype(np.float32)
    return {"features": features, "targets": random.integers(0, 3, size)}


class PatchLinear(nn.Linear):
    def forward(self, grid):
        return super().forward(grid.transpose(1, 2)).transpose(1, 2)


class GridBatchNorm(nn.BatchNorm1d):
    def forward(self, grid):
        return super().forward(grid.transpose(1, 2)).transpose(1, 2)


class Patches(nn.Unfold):
    def forward(self, images):
        return super().forward(images).transpose(1, 2)


class MeanPool(nn.Module):
    def forward(self, grid):
        return grid.mean(1)


def mixer():
    options = {"num_blocks": 2, "embed_dim": 20, "mlp_ratio": (0.5, 2)}
    module = MlpMixer(num_classes=3, img_size=16, patch_size=4, **options)
    return hr.Mixer(patch_size=4, width=20, blocks=2, patch_hidden=10, channel_hidden=40), module


def sequence():
    nodes = hr.layers
    grid = nodes.dense(nodes.patches(nodes.input("features"), 4), 9, bias=False)
    grid = nodes.dense(nodes.relu(nodes.batch_norm(grid, momentum=0.3)), 5, axis="patches")
    vector = nodes.batch_norm(nodes.flatten(nodes.layer_norm(grid, epsilon=0.01)))
    module = nn.Sequential(
        Patches(4, stride=4),
        nn.Linear(48, 9, bias=False),
        GridBatchNorm(9, momentum=0.3),
        nn.ReLU(),
        PatchLinear(16, 5),
        nn.LayerNorm(9, eps=0.01),
        nn.Flatten(),
        nn.BatchNorm1d(45),
        nn.Linear(45, 3),
    )
    return hr.Model(nodes.dense(vector)), module


def pooled():
    text = "input(features) | patches(8) | dense(6) | gelu | mean_pool | layer_norm | dense"
    layers = [Patches(8, stride=8), nn.Linear(192, 6), nn.GELU(), MeanPool(), nn.LayerNorm(6)]
    return hr.parse_model(text), nn.Sequential(*layers, nn.Linear(6, 3))


@pytest.mark.parametrize("make", [mixer, sequence, pooled])
def test_the_weights_load_into_pytorchs_module_and_take_its_steps(make):
    model, module = make()
    data = hr.ArrayDataset(batch(0, 3), classes=["a", "b", "c"])
    # A large epsilon keeps Adam from magnifying the rounding of gradients that should be zero.
    trainer = hr.Trainer(model, data.schema, optimizer="adamw(lr=0.01, eps=0.001)")
    names = trainer.parameter_names()
    module.load_state_dict({name: torch.tensor(trainer.parameter(name)) for name in names})
    optimizer = torch.optim.AdamW(module.parameters(), lr=0.01, eps=0.001)
    for seed, size in enumerate([70, 19, 33, 128, 8]):
        own = batch(seed, size)
        trainer.step(own)
        logits = module(torch.tensor(own["features"]))
        loss = nn.functional.cross_entropy(logits, torch.tensor(own["targets"]))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        assert trainer.take_loss() == pytest.approx(loss.item(), abs=2e-6)
    for name in names:
        expected = module.state_dict()[name].numpy()
        np.testing.assert_allclose(trainer.parameter(name), expected, atol=5e-6, err_msg=name)
    # And back again, with the count of steps that a batch norm keeps.
    trainer = hr.Trainer(model, data.schema, seed=2)
    weights = {name: values.numpy() for name, values in module.state_dict().items()}
    assert not hr.start_from(trainer, hr.Checkpoint(weights=weights))
    unseen = batch(9, 5)
    expected = module.eval()(torch.tensor(unseen["features"])).softmax(1).detach().numpy()
    np.testing.assert_allclose(trainer.predict(unseen), expected, atol=5e-6)
