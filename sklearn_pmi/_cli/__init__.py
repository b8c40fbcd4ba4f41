"""The ``sklearn-pmi`` command."""

from .parser import main

__all__ = ["main"]
