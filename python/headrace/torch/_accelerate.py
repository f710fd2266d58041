"""Keeps a loader native through accelerate's `prepare` and `skip_first_batches`.

Both take a loader apart, and put a plain `torch.utils.data.DataLoader` of the parts inside a
`DataLoaderAdapter`. They offer no way to choose that class. So the adapter's constructor is
wrapped, and where the parts are those of one of Headrace's loaders, it gets one of those again.
Other loaders are left as they are.
"""

import functools
import sys
import weakref
from typing import Any

from headrace.torch import _samplers

_loaders: "weakref.WeakSet[Any]" = weakref.WeakSet()


def follow(loader: Any) -> None:
    """Does nothing until the program has imported accelerate."""
    adapter = getattr(sys.modules.get("accelerate.data_loader"), "DataLoaderAdapter", None)
    if adapter is None:
        return
    _loaders.add(loader)
    construct = adapter.__init__
    if getattr(construct, "keeps_loaders_native", False):
        return

    @functools.wraps(construct)
    def construct_native(self: Any, *values: Any, **keywords: Any) -> None:
        construct(self, *values, **keywords)
        origin = _origin_of(self.base_dataloader)
        if origin is not None:
            _samplers.leave_epoch_to_dataset(origin)
            dispatches = type(self).__name__ == "DataLoaderDispatcher"
            self.base_dataloader = origin._rebuilt_as(self.base_dataloader, dispatches)
            self.dl_state_dict = self.base_dataloader.state_dict()

    vars(construct_native)["keeps_loaders_native"] = True
    adapter.__init__ = construct_native


def _origin_of(plain: Any) -> Any:
    """The loader whose sampler it has, inside as few of accelerate's wrappers as possible."""
    relatives = [loader for loader in _loaders if loader.dataset is plain.dataset]
    for sampler in _samplers.chain(_samplers.outermost(plain)):
        for loader in relatives:
            if _samplers.outermost(loader) is sampler:
                return loader
    return None
