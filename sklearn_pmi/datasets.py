"""A labelled corpus that needs no download."""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import sklearn
from sklearn.utils import Bunch

__all__ = ["load_docstrings"]

_NOT_THE_LIBRARY = {"conftest", "distutils", "externals", "f2py", "testing", "tests"}
_MIN_WORDS, _MIN_DOCUMENTS = 20, 50

_SECTION = re.compile(r"^ *(\w[\w ]*)\n *-{3,} *$", re.MULTILINE)
_NOT_PROSE_TITLES = {"examples", "references", "see also"}
_NOT_PROSE = re.compile(
    r"""
    ^[ ]*>>>.*(?:\n.*\S.*)*                          # an example, to a blank line
    | ^([ ]*)\.\.[ ].*(?:\n(?:\1[ ]+.*|[ ]*$))*      # a directive and its block
    | :(?:math|ref|doi|arxiv):`[^`]*`                # formulas and links
    | :[\w:]+:(?=`) | https?://\S+ | %\(\w+\)s | \\\w+
    | \b(?:numpy|np|scipy|sklearn|scikit-learn)\b(?:\.\w+)*  # these give the label
    """,
    re.MULTILINE | re.VERBOSE | re.IGNORECASE,
)


def load_docstrings(*, return_X_y: bool = False) -> Any:
    """Load the docstrings of the installed NumPy, SciPy and scikit-learn.

    Each docstring of 20 words or more is a document, labelled by its subpackage, such
    as ``scipy.sparse``. Examples, references, formulas, duplicates and the packages'
    dotted names are removed, and identifiers are split at underscores. The source files
    are read, not imported. The text changes with the versions that are installed.

    Parameters
    ----------
    return_X_y : bool, default=False
        Give ``(data, target)`` instead.

    Returns
    -------
    sklearn.utils.Bunch
        ``data`` is a list of texts, ``target`` an array of class numbers, and
        ``target_names`` the subpackages. Those with fewer than 50 documents are
        together in a class such as ``scipy.other``.
    """
    labels = _labels_by_text()
    names, sizes = np.unique(list(labels.values()), return_counts=True)
    small = set(names[sizes < _MIN_DOCUMENTS])
    merged = [f"{x.split('.')[0]}.other" if x in small else x for x in labels.values()]
    names, target = np.unique(merged, return_inverse=True)
    if return_X_y:
        return list(labels), target
    return Bunch(data=list(labels), target=target, target_names=names.tolist())


@cache  # parsing the sources takes seconds
def _labels_by_text() -> dict[str, str]:
    labels: dict[str, str] = {}
    for package in (np, scipy, sklearn):
        for label, docstring in _docstrings(Path(package.__path__[0])):
            words = _prose(docstring).split()
            if len(words) >= _MIN_WORDS:
                labels.setdefault(" ".join(words), label)
    return labels


def _docstrings(root: Path) -> Iterator[tuple[str, str]]:
    for path in sorted(root.rglob("*.py")):
        parts = path.relative_to(root).with_suffix("").parts
        if parts[0] == "_lib" or _NOT_THE_LIBRARY.intersection(parts):
            continue
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about escapes in the others' source
            tree = ast.parse(path.read_bytes())
        for node in _definitions(tree):
            if docstring := ast.get_docstring(node):
                yield f"{root.name}.{parts[0].strip('_')}", docstring


def _definitions(scope: Any) -> Iterator[ast.ClassDef | ast.FunctionDef]:
    for node in scope.body:
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            yield node
        if isinstance(node, ast.ClassDef):
            yield from _definitions(node)


def _prose(docstring: str) -> str:
    summary, *rest = _SECTION.split(docstring)
    sections = zip(rest[::2], rest[1::2], strict=True)
    kept = [text for title, text in sections if title.lower() not in _NOT_PROSE_TITLES]
    text = _NOT_PROSE.sub(" ", "\n".join([summary, *kept]))
    return re.sub(r"[_`*|]|[-=~+]{3,}", " ", text)
