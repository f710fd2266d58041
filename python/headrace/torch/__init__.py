"""A `torch.utils.data.DataLoader` that runs what it recognises on Headrace's engine.

Only this package needs PyTorch.
"""

from headrace.torch._loader import DataLoader
from headrace.torch._scheme_order import distributed_shard
from headrace.torch._transforms import NotConvertible, convert

__all__ = ["DataLoader", "NotConvertible", "convert", "distributed_shard"]
