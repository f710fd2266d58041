"""Layers, of which `Model(output)` makes a model.

Bad options are a `UsageError` at once; widths are checked when a `Trainer` meets the schema.

A layer's `name` starts its parameters' names. By default the layers are numbered from 0, depth
first, without counting inputs, embeddings, `concat` and `add`. Embeddings are "embedding",
"embedding2" and so on. Layers cannot share parameters.

A layer gives each example a vector, or a grid of (patches, channels). Activations, norms, `dropout`
and `add` keep a grid's shape, while `concat`, `bias` and the loss need vectors.

>>> from headrace import layers
>>> words = layers.embedding("words", 16, pooling="mean")
>>> both = layers.concat([words, layers.input("numbers")])
>>> model = hr.Model(layers.dense(layers.relu(layers.dense(both, 64))))
"""

from collections.abc import Iterable
from typing import Literal

from headrace import _core, _handle

__all__ = [
    "Layer",
    "add",
    "batch_norm",
    "bias",
    "concat",
    "dense",
    "dropout",
    "embedding",
    "flatten",
    "gelu",
    "input",
    "layer_norm",
    "mean_pool",
    "patches",
    "relu",
    "sigmoid",
    "tanh",
]


class Layer(_handle.Handle[_core.Layer]):
    """A layer and all that feeds it. It gives a vector, or a grid of (patches, channels)."""

    def __init__(self) -> None:
        raise TypeError("a Layer comes from one of the functions in headrace.layers")


def _layer(native: _core.Layer) -> Layer:
    return _handle.wrap(Layer, native)


def _native(layer: Layer) -> _core.Layer:
    return _handle.native_of(Layer, layer, "layer")


def input(source: str) -> Layer:
    """A float32 source of a fixed shape, taken as flat by all but `patches`."""
    return _layer(_core.input_layer(source))


def patches(images: Layer, size: int = 8, *, width: int = 0, name: str = "") -> Layer:
    """Cuts an `input` of images into a grid of squares, row by row, as `nn.Unfold` does.

    The images may have their channels first, last or absent, and `size` must divide their height
    and width. With a `width`, a dense layer takes each patch to that many channels. Its parameters
    are those of `nn.Conv2d(channels, width, size, stride=size)`.

    >>> grid = hr.layers.patches(hr.layers.input("features"), 8, width=48)
    """
    options = {"size": size, "width": width, "name": name}
    return _layer(_core.patches_layer(_native(images), options))


def embedding(
    ids: str,
    width: int = 0,
    *,
    rows: int = 0,
    pooling: Literal["concat", "sum", "mean"] = "concat",
    weights: str = "",
    sparse: bool = True,
    initial_deviation: float = 1,
    name: str = "",
) -> Layer:
    """Looks up the int64 source `ids` in a table, whose parameter is "NAME.weight".

    A `width` of 0 means as many as the loss needs, and 0 `rows` the source's `id_count`. The table
    starts normal, with the standard deviation `initial_deviation`. A step updates only the rows of
    a `sparse` table that its batch looked up.

    The poolings "sum" and "mean" take bags that vary in length, and give zeros for an empty one.
    `weights` names a float32 source in the shape of the ids, which multiplies each id's row; "mean"
    still divides by the number of ids. For padded bags, use "sum" with the mask as the weights.

    >>> words = hr.layers.embedding("words", 16, pooling="mean")
    """
    table = {"width": width, "rows": rows, "sparse": sparse, "initial_deviation": initial_deviation}
    options: dict[str, object] = {**table, "pooling": pooling, "weights": weights, "name": name}
    return _layer(_core.embedding_layer(ids, options))


def dense(
    layer: Layer,
    width: int = 0,
    *,
    bias: bool = True,
    name: str = "",
    axis: Literal["channels", "patches"] = "channels",
) -> Layer:
    """A layer like `nn.Linear`, with the parameters "NAME.weight" and "NAME.bias".

    Both start uniform within 1 / sqrt(inputs) of zero. A `width` of 0 means as many as the loss
    needs. On a grid, the same weights serve each patch, or with `axis="patches"` each channel.

    >>> hidden = hr.layers.dense(hr.layers.input("features"), 64, name="first")
    """
    options = {"width": width, "bias": bias, "name": name, "axis": axis}
    return _layer(_core.dense_layer(_native(layer), options))


def bias(layer: Layer, *, name: str = "") -> Layer:
    """Adds the parameter "NAME.bias", which starts at zero."""
    return _layer(_core.bias_layer(_native(layer), name))


def layer_norm(layer: Layer, *, epsilon: float = 1e-5, name: str = "") -> Layer:
    """Standardizes a vector, or each patch of a grid, over its channels, as `nn.LayerNorm` does."""
    return _layer(_core.layer_norm_layer(_native(layer), {"epsilon": epsilon, "name": name}))


def batch_norm(
    layer: Layer, *, epsilon: float = 1e-5, momentum: float = 0.1, name: str = ""
) -> Layer:
    """Standardizes each channel over the batch and the patches, as `nn.BatchNorm1d` does.

    "NAME.running_mean" and "NAME.running_var" are listed and saved with the parameters. No
    optimizer, schedule or clipping affects them, and a step that fails leaves them as they were.
    The layer uses them outside training, while its group is frozen, and when a batch has only one
    value for each channel.

    It is the one layer whose result depends on how a batch is divided. In stages, each micro-batch
    has at least two examples and is standardized by itself, and so is each rank's batch, as in
    PyTorch's DDP. The running statistics follow the mean of the parts', weighted by their examples.
    """
    options = {"epsilon": epsilon, "momentum": momentum, "name": name}
    return _layer(_core.batch_norm_layer(_native(layer), options))


def mean_pool(layer: Layer) -> Layer:
    """Makes a grid a vector: each channel's mean over the patches."""
    return _layer(_core.mean_pool_layer(_native(layer)))


def flatten(layer: Layer) -> Layer:
    """Makes a grid a vector: its patches end to end."""
    return _layer(_core.flatten_layer(_native(layer)))


def concat(parts: Iterable[Layer]) -> Layer:
    """The parts' vectors, end to end."""
    return _layer(_core.concat_layer([_native(part) for part in parts]))


def add(terms: Iterable[Layer]) -> Layer:
    """The sum of terms of equal shapes."""
    return _layer(_core.add_layer([_native(term) for term in terms]))


def relu(layer: Layer) -> Layer:
    """max(x, 0)."""
    return _layer(_core.relu_layer(_native(layer)))


def tanh(layer: Layer) -> Layer:
    """The hyperbolic tangent."""
    return _layer(_core.tanh_layer(_native(layer)))


def sigmoid(layer: Layer) -> Layer:
    """1 / (1 + exp(-x))."""
    return _layer(_core.sigmoid_layer(_native(layer)))


def gelu(layer: Layer) -> Layer:
    """The exact form, by the normal distribution function."""
    return _layer(_core.gelu_layer(_native(layer)))


def dropout(layer: Layer, rate: float) -> Layer:
    """In training, zeroes each value with the chance `rate`, and divides the rest by 1 - `rate`."""
    return _layer(_core.dropout_layer(_native(layer), rate))
