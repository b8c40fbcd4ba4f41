"""What every stage needs: threads, memory limits and checks of parameters."""

from importlib.util import find_spec
from pathlib import Path

if find_spec("sklearn_pmi._linalg.product_kernel") is None:
    raise ImportError(
        f"sklearn_pmi was found in {Path(__file__).parents[2]}, a source folder whose "
        "kernels are not compiled for this Python. Leave that folder to use the "
        "installed package, or build it in place with: pip install -e ."
    )
