"""Networks without weights: a `Trainer` holds those, and takes the outer widths from the data.

The ready-made models use whichever of these sources the data has: float32 `features`; int64
`categories`, one id for each column; and `wide`, a bag of int64 ids, with `wide_weights` if any.
"""

from collections.abc import Iterable

from headrace import _core
from headrace._handle import native_of
from headrace._text import Written, build, written
from headrace.layers import Layer


class Model(Written):
    """A network with this layer as its output. `str` gives text that `parse_model` reads back."""

    def __init__(self, output: Layer) -> None:
        self._keep(_core.layer_model(native_of(Layer, output, "output")))


class LinearModel(Model):
    """A dense layer on the features, plus a weight for each id of `wide`, or else `categories`."""

    def __init__(self) -> None:
        self._keep(_core.parse_model("linear"))


class _Deep(Model):
    _name: str

    def __init__(
        self, hidden_widths: Iterable[int], *, embedding_width: int = 0, dropout: float = 0
    ) -> None:
        options = {"embedding_width": embedding_width, "dropout": dropout}
        self._keep(build(_core.parse_model, self._name, options, hidden_widths))


class Mlp(_Deep):
    """A dense layer and a ReLU for each hidden width, and then a dense layer to the output.

    An `embedding_width` of 0 means 8 for each category, and the first hidden width for a bag.
    `dropout` is the rate after each ReLU.
    """

    _name = "mlp"


class WideDeep(_Deep):
    """The sum of the group "deep", an `Mlp`, and the group "wide", which is linear."""

    _name = "wide_deep"


class Mixer(Model):
    """An MLP over the patches of an image, which must not be flattened.

    Each block mixes the patches and then the channels, through these hidden widths. Its parameters
    have the names and shapes of timm's `MlpMixer`.
    """

    def __init__(
        self,
        *,
        patch_size: int = 8,
        width: int = 48,
        blocks: int = 3,
        patch_hidden: int = 64,
        channel_hidden: int = 96,
    ) -> None:
        options = {"patch_size": patch_size, "width": width, "blocks": blocks}
        options |= {"patch_hidden": patch_hidden, "channel_hidden": channel_hidden}
        self._keep(build(_core.parse_model, "mixer", options))


def parse_model(text: str) -> Model:
    """Reads text such as "mlp(512, 256)" or "input(features) | dense(64) | gelu | dense"."""
    return written(Model, _core.parse_model(text))
