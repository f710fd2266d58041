"""Networks without weights: a `Trainer` holds those, and takes the outer widths from the data."""

from collections.abc import Iterable

from headrace import _core
from headrace._handle import native_of
from headrace._text import Written, build, written
from headrace.layers import Layer


class Model(Written):
    """A network with this layer as its output. `str` gives text that `parse_model` reads back.

    >>> from headrace import layers
    >>> hidden = layers.gelu(layers.dense(layers.input("features"), 64))
    >>> print(hr.Model(layers.dense(hidden)))
    input(features) | dense(64) | gelu | dense

    The ready-made `LinearModel`, `Mlp` and `WideDeep` use whichever of these sources the data has.
    If it has none, they take the only source beside `targets` as the features.

    - `features` is float32 of any fixed shape, and is taken as flat.
    - `categories` is int64, with one id for each column, all into one table.
    - `wide` is a bag of int64 ids, which may vary in length.
    - `wide_weights` is float32 in the shape of `wide`, and multiplies each id's row.

    A source of ids gives its table's size as its `id_count`. All of those models' tables are
    sparse.
    """

    def __init__(self, output: Layer) -> None:
        self._keep(_core.layer_model(native_of(Layer, output, "output")))


class LinearModel(Model):
    """A dense layer on the features, plus a weight for each id of `wide`, or else `categories`.

    The features have the parameters "0.weight" and "0.bias". The ids have "wide.weight", which
    starts at zero, and without features also "wide.bias".

    >>> result = hr.train("adult.data", model=hr.LinearModel(), epochs=1)
    """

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

    It reads the features beside the embedded `categories`. If the data has neither, it reads the
    sum of the embedded bag `wide`. An `embedding_width` of 0 means 8 for each category, and the
    first hidden width for a bag. `dropout` is the rate after each ReLU.

    Its parameters are "0.weight", "0.bias", "2.weight" and so on, as in `nn.Sequential`, and
    "embedding.weight", which starts normal with the standard deviation 1 / sqrt(width).

    >>> print(hr.Mlp([512, 256], dropout=0.1))
    mlp(512, 256, dropout=0.1)
    """

    _name = "mlp"


class WideDeep(_Deep):
    """The sum of an `Mlp` and a linear part, which are the groups "deep" and "wide".

    The wide part reads the ids of `wide`, or else of `categories`, or else the features. Its
    parameter is "wide.weight", and the MLP's have "deep." in front. Whatever the trainer's
    optimizer, the wide part learns by `Ftrl(learning_rate=0.1, l1=0.001)` unless its
    `ParameterGroup` has another.

    >>> result = hr.train("adult.data", model=hr.WideDeep([100, 50]), epochs=1)
    """

    _name = "wide_deep"


class Mixer(Model):
    """The MLP-Mixer, for float32 images of one size, which must not be flattened.

    A dense layer takes each patch to `width` channels. Each block then adds two small MLPs' results
    to its input, each after a layer norm. The first mixes the patches, through `patch_hidden`
    units, and the second mixes the channels, through `channel_hidden`. A last norm, the mean over
    the patches and a dense layer give the outputs.

    Its parameters have timm's names and shapes. With the defaults and images of 64x64, they load
    into `timm.models.MlpMixer(num_classes=2, img_size=64, patch_size=8, num_blocks=3, embed_dim=48,
    mlp_ratio=(64 / 48, 96 / 48))`.

    >>> result = hr.train("dogs-vs-cats/train", model=hr.Mixer(blocks=2), epochs=1)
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
    """Reads the text of a ready-made model, or of layers that are joined by "|".

    Each layer reads the one before it. `keep(label)` remembers a layer, for `take(label)`,
    `concat([labels])` and `add([labels])`.

    >>> print(hr.parse_model("mlp(hidden_widths=[512, 256])"))
    mlp(512, 256)
    >>> model = hr.parse_model("input(features) | dense(64) | layer_norm | gelu | dense")
    """
    return written(Model, _core.parse_model(text))
