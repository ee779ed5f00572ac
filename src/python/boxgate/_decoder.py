"""The decoder, which keeps a plan for each set of shapes that it has seen lately."""
from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import split
from ._detections import Detections

# Enough for the few input sizes that rectangular inference goes between.
KEPT_PLANS = 8


def as_text(value: object) -> str:
    if isinstance(value, (bool, np.bool_)):
        return "true" if value else "false"
    if isinstance(value, (list, tuple)) or np.ndim(value) > 0:  # type: ignore[arg-type]
        return ",".join(str(item) for item in np.asarray(value).flat)
    return str(value)


def as_rows(priors: ArrayLike | os.PathLike[str]) -> bytes:
    if isinstance(priors, (str, os.PathLike)):
        if not os.fspath(priors).lower().endswith(".npy"):
            raise ValueError("priors is an array, or an .npy file; load any other file yourself")
        priors = np.load(priors)

    rows = np.asarray(priors, np.float32)
    if rows.size == 0 or rows.shape[-1:] != (4,):
        raise ValueError(f"priors has the shape {rows.shape}, where (N, 4) is due")
    return rows.tobytes()


class Decoder:
    """Recognises a model from its outputs, and decodes them. Threads may share one.

    The keywords are the options of `boxgate decode`, with underscores. One that is left out or None
    has the command's default. `masks_at="prototype"` keeps masks at the size of the model's own.
    """

    def __init__(
        self,
        *,
        recipe: str | None = None,
        score_threshold: float | None = None,
        iou_threshold: float | None = None,
        top_k: int | None = None,
        priors: ArrayLike | os.PathLike[str] | None = None,
        masks_at: Literal["source", "prototype"] = "source",
        **options: str | float | Sequence[Any] | ArrayLike | None,
    ) -> None:
        if masks_at not in ("source", "prototype"):
            raise ValueError(f"masks_at: {masks_at!r} is not one of source|prototype")
        options.update(
            recipe=recipe, score_threshold=score_threshold, iou_threshold=iou_threshold, top_k=top_k
        )
        self._settings = _native.configure(
            {name: as_text(value) for name, value in options.items() if value is not None},
            b"" if priors is None else as_rows(priors),
            masks_at == "prototype",
        )
        self._keywords: dict[str, Any] = {**options, "priors": priors, "masks_at": masks_at}
        # Replaced and never changed, so that threads need no lock.
        self._plans: tuple[_native.Plan, ...] = ()
        self._latest: _native.Plan | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **self._keywords), ()

    @property
    def reading(self) -> str | None:
        """How the latest outputs were understood, as `decode` says it. None before any call."""
        return None if self._latest is None else _native.describe(self._latest)

    def __call__(
        self, outputs: Any, image_size: Sequence[int] | None = None, *, index: int | None = None
    ) -> Detections:
        """Decodes one frame, or frame `index` of a batch.

        `outputs` is a list of arrays or CPU tensors, or a mapping with a fixture's names.
        `image_size` is the source's (width, height). ValueError says why outputs are refused.
        """
        if type(outputs) is list:
            names, values = None, tuple(outputs)
        elif type(outputs) is dict:
            names, values = tuple(outputs), tuple(outputs.values())
        else:
            names, values = split(outputs)

        refusal = None
        for plan in self._plans:
            try:
                result = _native.decode(plan, names, values, image_size, index)
            except ValueError as error:
                refusal = error
                break
            if result:
                self._latest = plan
                return Detections(*result)

        plan = _native.plan(self._settings, names, values)
        result = _native.decode(plan, names, values, image_size, index)
        # A plan from an empty warm-up frame gives way, but only to one that this frame bears out.
        if refusal and not _native.is_settled(plan):
            raise refusal
        if not result:
            raise ValueError("the outputs changed while they were being read")
        self._plans = (plan, *self._plans[: KEPT_PLANS - 1])
        self._latest = plan
        return Detections(*result)
