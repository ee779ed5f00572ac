"""From what runtimes give to plain buffers."""
import sys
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


def from_torch(tensor: Any) -> NDArray[Any]:
    torch = sys.modules["torch"]
    if tensor.requires_grad:
        tensor = tensor.detach()
    if tensor.dtype is torch.bfloat16:
        return np.asarray(tensor.view(torch.int16)).view(BFLOAT16)
    return np.asarray(tensor.numpy())


def as_array(value: Any) -> NDArray[Any]:
    # Asking DLPack for the device would take longer than decoding.
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
        if value.is_cpu:
            return from_torch(value)
    elif not hasattr(value, "__dlpack_device__") or value.__dlpack_device__()[0] in HOST_DEVICES:
        array = np.asarray(value)
        is_bfloat16 = array.dtype.kind == "V" and array.dtype.name == "bfloat16"
        return array.view(BFLOAT16) if is_bfloat16 else array

    raise TypeError(f"it is on {getattr(value, 'device', 'another device')}; copy it to the CPU")


def plain(value: Any, name: Any, index: int) -> NDArray[Any]:
    """`value` as a dense, little-endian array of numbers. It is copied only if it is not one."""
    title = repr(name) if isinstance(name, str) else index
    try:
        array = as_array(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise TypeError(f"output {title} cannot be read as an array: {error}") from error

    if not holds_numbers(array):
        what = f"holds {array.dtype}" if array is value else f"is a {type(value).__name__}"
        raise TypeError(f"output {title} {what}; give an array of integers or floats")
    return np.asarray(array, None if array.dtype.isnative else array.dtype.newbyteorder(), "C")
