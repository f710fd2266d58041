"""Streams training data through bounded worker pools, decoding only what a pipeline keeps.

    stream = (
        headrace.DataStream(headrace.open("dogs-vs-cats/train"), headrace.ShuffledScheme(128))
        | headrace.MinimumImageDimensions(256, 256)
        | headrace.RandomFixedSizeCrop(32, 32)
        | headrace.ScaleAndShift(1 / 255, 0)
    )
    for batch in headrace.Loader(stream):  # one epoch
        use(batch["features"], batch["targets"])

`headrace.torch` and `headrace.fuel` stand in for PyTorch's and Fuel's loaders.
"""

from headrace import _core, layers
from headrace._arrays import RaggedArray
from headrace._batch import Batch
from headrace._batching import Batching, CutMix, FilterSources, Mixup, Padding, Rename, Unpack
from headrace._checkpoint import (
    Checkpoint,
    load_checkpoint,
    restore,
    save_checkpoint,
    take_checkpoint,
)
from headrace._custom import (
    CustomDataset,
    ExampleReader,
    Filter,
    Generator,
    GeneratorContext,
    Mapping,
    MappingContext,
)
from headrace._datasets import (
    ArrayDataset,
    Dataset,
    DogsVsCats,
    H5PYDataset,
    IdxDataset,
    ImageFolder,
    ImageList,
    NpyDataset,
    Split,
    TableOptions,
    WebDataset,
    concatenate,
    ignore_orientation,
    k_fold,
    open,
    split,
    subset,
)
from headrace._devices import Devices, GpuDescription, KernelCheck, check_device, list_devices
from headrace._errors import BadExample, Cancelled, DataError, Error, IoError, OnError, UsageError
from headrace._geometry import (
    CenterCrop,
    CenterResizedCrop,
    MinimumImageDimensions,
    Pad,
    Random2DRotation,
    RandomFixedSizeCrop,
    RandomFlip,
    RandomResizedCrop,
    Resample,
    Resize,
)
from headrace._inspect import (
    ColumnReport,
    ContactSheet,
    InspectReport,
    PackReport,
    SourceReport,
    contact_sheet,
    inspect,
    pack,
)
from headrace._loader import GiB, KiB, Loader, MiB, available_memory
from headrace._models import LinearModel, Mlp, Model, WideDeep, parse_model
from headrace._optimizers import (
    Adagrad,
    Adam,
    AdamW,
    CosineDecay,
    Ftrl,
    LearningRateSchedule,
    Optimizer,
    RmsProp,
    Sgd,
    StepDecay,
    Warmup,
    parse_learning_rate_schedule,
    parse_optimizer,
)
from headrace._pipeline import Pipeline, Transformer, parse_pipeline
from headrace._profile import (
    BatchProfile,
    CacheProfile,
    Curve,
    Distribution,
    EpochProfile,
    HistogramBin,
    Profile,
    ReadProfile,
    SlowExample,
    StageProfile,
    ThroughputChange,
    Trace,
    Verdict,
)
from headrace._queues import FifoQueue, Queue, RandomShuffleQueue
from headrace._ranks import Ranks
from headrace._schema import Schema, SourceSpec, varying
from headrace._schemes import (
    BlockShuffledScheme,
    ClassBalancedScheme,
    Scheme,
    SequentialScheme,
    ShuffledScheme,
    WeightedScheme,
)
from headrace._stream import DataStream, Merge, Shard
from headrace._tables import (
    Bucketize,
    ColumnChoice,
    Cross,
    HashBuckets,
    LibsvmDataset,
    Preprocessing,
    Standardize,
    StandardizeTargets,
    TableDataset,
    TargetScale,
    Vocabulary,
    choose_preprocessing,
    fit,
    table_layout,
    target_scale,
)
from headrace._trainer import (
    EpochReport,
    Evaluation,
    Loss,
    ParameterDescription,
    ParameterGroup,
    PhaseTime,
    StageOptions,
    Trainer,
)
from headrace._values import (
    Cast,
    ChannelsLast,
    ColorJitter,
    Flatten,
    GaussianBlur,
    Grayscale,
    Normalize,
    OneHot,
    RandomErasing,
    ScaleAndShift,
)

__version__ = _core.version
# Within one, a seed gives the same shuffles, splits and draws in every release.
random_version = _core.random_version

__all__ = [
    "Adagrad",
    "Adam",
    "AdamW",
    "ArrayDataset",
    "BadExample",
    "Batch",
    "BatchProfile",
    "Batching",
    "BlockShuffledScheme",
    "Bucketize",
    "CacheProfile",
    "Cancelled",
    "Cast",
    "CenterCrop",
    "CenterResizedCrop",
    "ChannelsLast",
    "Checkpoint",
    "ClassBalancedScheme",
    "ColorJitter",
    "ColumnChoice",
    "ColumnReport",
    "ContactSheet",
    "CosineDecay",
    "Cross",
    "Curve",
    "CustomDataset",
    "CutMix",
    "DataError",
    "DataStream",
    "Dataset",
    "Devices",
    "Distribution",
    "DogsVsCats",
    "EpochProfile",
    "EpochReport",
    "Error",
    "Evaluation",
    "ExampleReader",
    "FifoQueue",
    "Filter",
    "FilterSources",
    "Flatten",
    "Ftrl",
    "GaussianBlur",
    "Generator",
    "GeneratorContext",
    "GiB",
    "GpuDescription",
    "Grayscale",
    "H5PYDataset",
    "HashBuckets",
    "HistogramBin",
    "IdxDataset",
    "ImageFolder",
    "ImageList",
    "InspectReport",
    "IoError",
    "KernelCheck",
    "KiB",
    "LearningRateSchedule",
    "LibsvmDataset",
    "LinearModel",
    "Loader",
    "Loss",
    "Mapping",
    "MappingContext",
    "Merge",
    "MiB",
    "MinimumImageDimensions",
    "Mixup",
    "Mlp",
    "Model",
    "Normalize",
    "NpyDataset",
    "OnError",
    "OneHot",
    "Optimizer",
    "PackReport",
    "Pad",
    "Padding",
    "ParameterDescription",
    "ParameterGroup",
    "PhaseTime",
    "Pipeline",
    "Preprocessing",
    "Profile",
    "Queue",
    "RaggedArray",
    "Random2DRotation",
    "RandomErasing",
    "RandomFixedSizeCrop",
    "RandomFlip",
    "RandomResizedCrop",
    "RandomShuffleQueue",
    "Ranks",
    "ReadProfile",
    "Rename",
    "Resample",
    "Resize",
    "RmsProp",
    "ScaleAndShift",
    "Schema",
    "Scheme",
    "SequentialScheme",
    "Sgd",
    "Shard",
    "ShuffledScheme",
    "SlowExample",
    "SourceReport",
    "SourceSpec",
    "Split",
    "StageOptions",
    "StageProfile",
    "Standardize",
    "StandardizeTargets",
    "StepDecay",
    "TableDataset",
    "TableOptions",
    "TargetScale",
    "ThroughputChange",
    "Trace",
    "Trainer",
    "Transformer",
    "Unpack",
    "UsageError",
    "Verdict",
    "Vocabulary",
    "Warmup",
    "WebDataset",
    "WeightedScheme",
    "WideDeep",
    "available_memory",
    "check_device",
    "choose_preprocessing",
    "concatenate",
    "contact_sheet",
    "fit",
    "ignore_orientation",
    "inspect",
    "k_fold",
    "layers",
    "list_devices",
    "load_checkpoint",
    "open",
    "pack",
    "parse_learning_rate_schedule",
    "parse_model",
    "parse_optimizer",
    "parse_pipeline",
    "random_version",
    "restore",
    "save_checkpoint",
    "split",
    "subset",
    "table_layout",
    "take_checkpoint",
    "target_scale",
    "varying",
]


def _claim_public_names() -> None:
    """Tracebacks, `help` and pickles then have `headrace.Shard`, and no private module's name."""
    for name in __all__:
        value = globals()[name]
        if getattr(value, "__module__", "").startswith("headrace._"):
            value.__module__ = __name__


_claim_public_names()
