"""Names for the types that recur in annotations, and the fields of a dataclass."""

import dataclasses
import os
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
FilePath: TypeAlias = str | os.PathLike[str]


class Immutable:
    """Never changes, so the copies of an estimator share it."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return self


def fields_of(instance: Any) -> dict[str, Any]:
    """Give a dataclass's fields, without copying them as ``asdict`` does."""
    return {
        field.name: getattr(instance, field.name)
        for field in dataclasses.fields(instance)
    }
