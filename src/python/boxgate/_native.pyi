from collections.abc import Sequence
from typing import Any, NewType

Settings = NewType("Settings", object)
Plan = NewType("Plan", object)
Names = tuple[Any, ...] | None

version: str

def configure(keywords: dict[str, str], priors: bytes, at_prototype: bool, /) -> Settings: ...
def plan(settings: Settings, names: Names, values: tuple[Any, ...], /) -> Plan: ...
def decode(
    plan: Plan,
    names: Names,
    values: tuple[Any, ...],
    image_size: Sequence[int] | None,
    index: int | None,
    /,
) -> tuple[Any, ...] | None:
    """The arguments of Detections(), or None if the plan was made for other outputs."""

def is_settled(plan: Plan, /) -> bool:
    """Whether its reading needs no more checks."""

def describe(plan: Plan, /) -> str: ...
