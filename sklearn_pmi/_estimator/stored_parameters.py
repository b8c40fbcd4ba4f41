"""Store as builtins the parameters whose types skops refuses, or asks to trust."""

import inspect
import re
from pathlib import Path
from typing import Any


def as_builtins(value: Any) -> tuple[str, Any] | None:
    """Give a kind and the builtins that make a value again, if it needs them."""
    kind = type(value)
    if kind is re.Pattern:
        return "pattern", [value.pattern, int(value.flags)]
    if kind is frozenset:
        return "frozenset", sorted(value, key=repr)
    if kind is type(Path()):
        return "path", value.as_posix()
    if kind.__module__.startswith("sklearn.") and _splitter(kind.__name__) is kind:
        known = vars(value) | getattr(value, "cvargs", {})  # of the repeated splitters
        return kind.__name__, {x: known[x] for x in inspect.signature(kind).parameters}
    return None


def from_builtins(kind: str, content: Any) -> Any:
    if kind == "pattern":
        return re.compile(*content)
    if kind in ("frozenset", "path"):
        return Path(content) if kind == "path" else frozenset(content)
    if (splitter := _splitter(kind)) is None:
        raise ValueError(f"This version of scikit-learn has no splitter {kind!r}.")
    return splitter(**content)


def _splitter(name: str) -> Any:
    """Find one of scikit-learn's splitters. A file may name nothing else."""
    from sklearn import model_selection

    found = vars(model_selection).get(name)
    return found if isinstance(found, type) and hasattr(found, "split") else None
