"""The Python side of a Python provider. provider.c runs it inside the measured process.

Its entry points never raise: a failure comes back as a string, which has the traceback.
"""
from __future__ import annotations

import importlib.util
import os
import sys
import traceback
from typing import Any, Callable, Dict

# What fits in a bg_error.
MOST_CHARACTERS = 850
# By bg_dtype. NumPy saves bfloat16 as two opaque bytes.
DTYPES = "i1 u1 V2 f4 i2 u2 i4 u4 i8 u8 f2 f8".split()
# By bg_extra_kind.
EXTRAS = [None, "masks", "keypoints", "rotated"]

np: Any
path: str
decode: Callable[..., Any]


class Arrays(Dict[str, Any]):
    """What np.load gives."""

    @property
    def files(self) -> list[str]:
        return list(self)


class WrongResult(Exception):
    pass


def explain(what: str, error: BaseException) -> str:
    """The traceback without this file's frames, indented as boxgate's messages are."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith("<")]
    text = "".join(report.format()).rstrip()
    if isinstance(error, WrongResult):
        line = getattr(getattr(decode, "__code__", None), "co_firstlineno", 1)
        text = f'Traceback:\n  File "{path}", line {line}, in decode\nValueError: {error}'

    indented = ("\n" + text).replace("\n", "\n  ").encode(errors="backslashreplace")
    if len(indented) > MOST_CHARACTERS:
        print(text, file=sys.stderr)
        indented = b"\n  ..." + indented[-MOST_CHARACTERS:]
    return what + indented.decode(errors="ignore").replace("\0", "")


def load(file: bytes, search_path: bytes) -> str | None:
    """Imports the provider as Python would run a script, but under its own name."""
    global np, path, decode
    path = os.fsdecode(file)
    folder, name = os.path.split(path)
    # A wrapper around the interpreter may have set PYTHONPATH.
    more = [part for part in os.fsdecode(search_path).split(":") if part and part not in sys.path]
    sys.path[:0] = [folder, *more]
    sys.argv = [path]
    sys.stdout = sys.stderr  # which is not buffered, and nothing flushes at the end
    sys.dont_write_bytecode = True

    try:
        spec = importlib.util.spec_from_loader(name[: -len(".py")], None)
        assert spec
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        module.__file__ = path
        with open(path, "rb") as source:
            exec(compile(source.read(), path, "exec", dont_inherit=True), module.__dict__)
        # Only now, since the provider may first choose how many threads NumPy has.
        np = importlib.import_module("numpy")
    except BaseException as error:
        return explain(f"it cannot be imported by {sys.executable}", error)

    if not callable(getattr(module, "decode", None)):
        return "it does not define decode(arrays, image_size)"
    decode = module.decode
    return None


def add_array(arrays: Arrays, name: bytes, dtype: int, shape: bytes, data: memoryview) -> None:
    extents = tuple(memoryview(shape).cast("N"))
    arrays[name.decode(errors="replace")] = np.frombuffer(data, DTYPES[dtype]).reshape(extents)


def numbers(name: str, value: Any, *shape: int) -> Any:
    """`value` as an array of that shape, in which -1 stands for any count."""
    try:
        array = np.asarray(value)
    except Exception as error:
        raise WrongResult(f"{name} cannot be read as an array: {error}") from None

    if array.dtype.kind not in "fiub":
        raise WrongResult(f"{name} holds {array.dtype}, and not numbers")
    if array.size == 0 and shape[0] <= 0:
        return array.reshape(0, *shape[1:])
    if array.ndim != len(shape) or array.shape[1:] != shape[1:] or shape[0] not in (-1, len(array)):
        wanted = str(shape).replace("-1", "N")
        hint = '; a Decoder gives that with masks_at="prototype"' if name == "masks" else ""
        raise WrongResult(f"{name} has the shape {array.shape}, where {wanted} is due{hint}")
    return array


class State:
    """Calls the provider, and copies its result into memory that provider.c owns."""

    def __init__(self, rows: memoryview, extra: int, values: memoryview, height: int, width: int):
        self.rows = np.frombuffer(rows, np.float64).reshape(-1, 6)
        self.extra = EXTRAS[extra]
        self.shape = (5,) if self.extra == "rotated" else (height, width)
        dtype = np.uint8 if self.extra == "masks" else np.float32
        self.values = np.frombuffer(values, dtype).reshape(-1, *self.shape) if extra else None

    def __call__(self, arrays: Arrays, width: int, height: int) -> int | str:
        """Returns the count of boxes."""
        try:
            return self.store(decode(Arrays(arrays), (width, height)))
        except WrongResult as error:
            return explain("decode() returned a wrong value", error)
        except BaseException as error:
            return explain("decode() raised an exception", error)

    def parts_of(self, result: Any) -> Any:
        names = ["boxes", "scores", "classes"] + ([self.extra] if self.extra else [])
        if isinstance(result, (tuple, list)) and len(result) == len(names):
            return result
        if all(hasattr(result, name) for name in names):
            if self.extra == "masks" and result.masks is not None:
                return result.boxes, result.scores, result.classes, result.dense_masks()
            return [getattr(result, name) for name in names]

        kind = type(result).__name__
        what = f"a {kind} of {len(result)}" if isinstance(result, (tuple, list)) else kind
        advice = ", or name the plain recipe for boxes alone" if self.extra else ""
        if not self.extra and what.endswith(" of 4"):
            advice = ", or name the recipe that has masks, keypoints or angles"
        raise WrongResult(f"it returned {what}; return {', '.join(names)}{advice}")

    def store(self, result: Any) -> int:
        parts = self.parts_of(result)
        boxes = numbers("boxes", parts[0], -1, 4)
        count = len(boxes)
        if count > len(self.rows):
            raise WrongResult(
                f"it returned {count} boxes, and top-K is {len(self.rows)}; "
                "return fewer, or give a larger --top-k"
            )

        self.rows[:count, :4] = boxes
        self.rows[:count, 4] = numbers("scores", parts[1], count)
        self.rows[:count, 5] = numbers("classes", parts[2], count)
        if self.extra and self.values is not None:
            values = numbers(self.extra, parts[3], count, *self.shape)
            if self.extra == "masks" and values.dtype.kind == "f" and count > 0:
                raise WrongResult(f"masks holds {values.dtype}; return booleans")
            self.values[:count] = values != 0 if self.extra == "masks" else values
        return count
