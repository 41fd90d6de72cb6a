"""What all results share: a form as JSON, and the seed that makes an answer repeat."""

import math
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

Seed = np.random.Generator | int | None

DEFAULT_SEED = 0


def generator(rng: Seed) -> np.random.Generator:
    """The generator for an `rng=` option. None is the fixed default seed, not a fresh one."""
    return np.random.default_rng(DEFAULT_SEED if rng is None else rng)


def plain_fields(result: Any) -> dict[str, Any]:
    """A dataclass's public fields, in JSON's own types."""
    names = [field.name for field in fields(result) if not field.name.startswith("_")]
    return {name: plain(getattr(result, name)) for name in names}


def plain(value: Any) -> Any:
    """A value in JSON's own types. Undefined numbers become None."""
    if is_dataclass(value):
        return value.to_dict() if hasattr(value, "to_dict") else plain_fields(value)
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
