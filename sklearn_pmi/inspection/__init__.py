"""Say why a text got its label, and which words mark a direction, a group or a change.

*Features* here are a fitted :class:`~sklearn_pmi.PMIVectorizer` or
:class:`~sklearn_pmi.TargetPMIVectorizer`, or a fitted pipeline of the parts.
"""

from ._explain import explain
from ._explanation import Explanation
from ._top_terms import top_terms

__all__ = ["Explanation", "explain", "top_terms"]

Explanation.__module__ = __name__  # so that a pickle names the public path
