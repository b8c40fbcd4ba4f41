"""Optional dependencies."""

import importlib
from types import ModuleType


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs {module.partition('.')[0]}, from the extra "
            f"sklearn-pmi[{extra}], but it cannot be imported: {error}. "
            f'In the source folder, run: pip install ".[{extra}]"'
        ) from error
