"""The types of elements, and what makes up for NumPy's lack of bfloat16."""

import importlib
from typing import Any, Final

import numpy as np
from numpy.typing import DTypeLike, NDArray

from headrace import _core


def _find_bfloat16() -> np.dtype[Any]:
    try:
        return np.dtype(importlib.import_module("ml_dtypes").bfloat16)
    except ImportError:
        # Opaque bytes, since NumPy would compute with the bits of a uint16 without a word.
        return np.dtype([("bfloat16", "V2")])


# The type of ml_dtypes where that is installed, and otherwise one that only holds the values.
bfloat16: Final = _find_bfloat16()


def as_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    """As `np.dtype`, but it knows the name "bfloat16" too."""
    return bfloat16 if isinstance(dtype, str) and dtype == "bfloat16" else np.dtype(dtype)


def dtype_name(dtype: DTypeLike) -> str:
    """The name that pipeline text uses."""
    found = as_dtype(dtype)
    return "bfloat16" if found == bfloat16 else found.name


def is_supported(dtype: np.dtype[Any]) -> bool:
    floats = (np.float16, np.float32, np.float64, bfloat16)
    return dtype.isnative and (dtype.kind in "biu" or dtype in floats)


def is_float(dtype: np.dtype[Any]) -> bool:
    """Whether it is a float that NumPy can convert numbers to and from."""
    return dtype.kind == "f" or (dtype == bfloat16 and dtype.names is None)


class _BFloat16Array(np.ndarray[Any, np.dtype[Any]]):
    """An array that can give bfloat16 through DLPack, which NumPy's own cannot."""

    def __dlpack__(self, **options: Any) -> Any:
        if self.dtype != bfloat16:
            return super().__dlpack__(**options)
        copy = options.get("copy")
        if copy is False and not self.flags.c_contiguous:
            raise BufferError("DLPack: an array of bfloat16 is shared only if it is row-major")
        exported = _core.to_dlpack(self.copy() if copy or not self.flags.c_contiguous else self)
        # Some releases of nanobind give the capsule itself.
        return exported.__dlpack__() if hasattr(exported, "__dlpack__") else exported

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.asarray(self).__reduce_ex__(protocol)


def bfloat16_from_bits(bits: NDArray[np.uint16]) -> NDArray[Any]:
    """For the extension: a view of uint16 as bfloat16."""
    return bits.view(bfloat16).view(_BFloat16Array)


def bits_of_bfloat16(array: object) -> NDArray[np.uint16] | None:
    """For the extension: a view of bfloat16 as uint16, or None for anything else."""
    if not (isinstance(array, np.ndarray) and array.dtype == bfloat16):
        return None
    return np.asarray(array).view(np.uint16)
