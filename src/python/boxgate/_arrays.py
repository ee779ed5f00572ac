"""From what runtimes give to plain buffers."""
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

# DLPack's kinds of device whose memory the CPU reads: its own, and that pinned by CUDA or ROCm.
HOST_DEVICES = (1, 3, 11)
# NumPy has no bfloat16, and saves that of ml_dtypes as two opaque bytes.
BFLOAT16 = np.dtype("V2")


def holds_numbers(array: NDArray[Any]) -> bool:
    return (array.dtype.kind in "fiu" and array.itemsize <= 8) or array.dtype == BFLOAT16


def split(outputs: Any) -> tuple[tuple[Any, ...] | None, tuple[Any, ...]]:
    """The names, if there are any, and the values."""
    if isinstance(outputs, np.lib.npyio.NpzFile):
        outputs = numbers_in(outputs)
    if isinstance(outputs, Mapping):
        return tuple(outputs), tuple(outputs.values())
    return None, tuple(outputs) if isinstance(outputs, (list, tuple)) else (outputs,)


def numbers_in(archive: Any) -> dict[str, NDArray[Any]]:
    """An archive may also hold notes, as text or pickled, which the command passes over too."""
    found = {}
    for name in archive.files:
        try:
            array = archive[name]
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
        else:
            if isinstance(array, np.ndarray) and holds_numbers(array):
                found[name] = array
    return found


def as_array(value: Any) -> NDArray[Any]:
    if getattr(value, "requires_grad", False):
        value = value.detach()
    if str(getattr(value, "dtype", "")) == "torch.bfloat16":
        import torch

        value = value.view(torch.int16).numpy().view(BFLOAT16)

    array = np.asarray(value)
    return array.view(BFLOAT16) if array.dtype.name == "bfloat16" else array


def plain(value: Any, name: Any, index: int) -> NDArray[Any]:
    """`value` as a dense, little-endian array of numbers. It is copied only if it is not one."""
    title = f"output {name!r}" if isinstance(name, str) else f"output {index}"
    if hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] not in HOST_DEVICES:
        device = getattr(value, "device", "another device")
        raise TypeError(f"{title} is on {device}; copy it to the CPU first")

    try:
        array = as_array(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise TypeError(f"{title} cannot be read as an array: {error}") from error

    if not holds_numbers(array):
        what = f"holds {array.dtype}" if array is value else f"is a {type(value).__name__}"
        raise TypeError(f"{title} {what}; give an array of integers or floats")
    return np.asarray(array, array.dtype.newbyteorder("<"), order="C")
