"""Say why a text got its label, and which words mark a direction, a group or a change.

*Features* here are a fitted :class:`~sklearn_pmi.PMIVectorizer` or
:class:`~sklearn_pmi.TargetPMIVectorizer`, or a fitted pipeline of the parts.
"""

from ._changed_terms import ChangedTerm, changed_terms
from ._explain import explain
from ._explanation import Explanation, _Passage  # noqa: F401 (pickles name it)
from ._key_terms import key_terms
from ._top_terms import top_terms

__all__ = [
    "ChangedTerm",
    "Explanation",
    "changed_terms",
    "explain",
    "key_terms",
    "top_terms",
]

# So that a pickle names the public path.
ChangedTerm.__module__ = Explanation.__module__ = __name__
