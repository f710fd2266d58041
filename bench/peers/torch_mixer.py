"""The mixer workload's model, which computes what timm's MlpMixer does.

Its stem is a convolution, since a reshape and a Linear are slower, both eagerly and compiled.
"""

from typing import Any

from torch import nn

SIDE, PATCH, WIDTH, BLOCKS, PATCH_HIDDEN, CHANNEL_HIDDEN = 64, 8, 48, 3, 64, 96


def mlp(width: int, hidden: int) -> Any:
    return nn.Sequential(nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, width))


class Block(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.norm1 = nn.LayerNorm(WIDTH, eps=1e-6)
        self.patches = mlp((SIDE // PATCH) ** 2, PATCH_HIDDEN)
        self.norm2 = nn.LayerNorm(WIDTH, eps=1e-6)
        self.channels = mlp(WIDTH, CHANNEL_HIDDEN)

    def forward(self, x: Any) -> Any:
        x = x + self.patches(self.norm1(x).mT.contiguous()).mT
        return x + self.channels(self.norm2(x))


class Mixer(nn.Module):  # type: ignore[misc]
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, WIDTH, PATCH, stride=PATCH)
        self.blocks = nn.Sequential(*(Block() for _ in range(BLOCKS)))
        self.norm = nn.LayerNorm(WIDTH, eps=1e-6)
        self.head = nn.Linear(WIDTH, classes)

    def forward(self, images: Any) -> Any:
        patches = self.stem(images).flatten(2).mT.contiguous()
        return self.head(self.norm(self.blocks(patches)).mean(dim=1))
