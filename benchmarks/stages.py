"""Each stage of a fit, beside the least time that this machine could take for it."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from common import our_pipeline, print_header, print_row, wikipedia
from measure import seconds

from sklearn_pmi import _cooccurrence_vectorizer as _vectorizer
from sklearn_pmi import _pmi_svd_embedder as _embedder
from sklearn_pmi._linalg import product, product_kernel
from sklearn_pmi._runtime.threads import Workers
from sklearn_pmi._word_vectors import factorisation, svd
from sklearn_pmi._word_vectors.pmi import Weighting

STAGES = [
    ("Tokenise", _vectorizer, "TokenStore"),
    ("Count", _vectorizer, "combine"),
    ("Weight", Weighting, "apply_rounded"),
    ("Factorise", factorisation, "truncated_svd"),
    ("Factorise", svd.Factors, "left"),
    ("Focus", _embedder, "focus"),
    ("Spelling", _embedder, "add_spelling"),
]


def bytes_per_second() -> float:
    """Measure the memory traffic, read plus written, of copying on every core."""
    source = np.ones((Workers().n_threads, 2**25))
    target = source.copy()
    with ThreadPoolExecutor(len(source)) as pool:
        times = [
            seconds(lambda: list(pool.map(np.copyto, target, source))) for _ in range(5)
        ]
    return 2 * source.nbytes / min(times)


def flops() -> float:
    """Measure the float32 arithmetic rate of a dense product."""
    x = np.ones((3000, 3000), np.float32)
    return 2 * 3000**3 / min(seconds(np.matmul, x, x) for _ in range(3))


def print_stages(data: Path) -> None:
    """Patch this process to time the stages and to count their sparse arithmetic."""
    times: Counter[str] = Counter()
    products: list[int] = []
    operations: Counter[str] = Counter()

    def timed(stage: str, function: Any) -> Any:
        def run(*args: Any, **kwargs: Any) -> Any:
            products.clear()
            start = time.perf_counter()
            result = function(*args, **kwargs)
            times[stage] += time.perf_counter() - start
            operations[stage] += sum(products)
            return result

        return run

    def counted(kernel: Any, per_cell: int) -> Any:
        def run(indptr: Any, indices: Any, values: Any, x: Any, *rest: Any) -> None:
            products.append(per_cell * int(indptr[-1] - indptr[0]) * x.shape[1])
            kernel(indptr, indices, values, x, *rest)

        return run

    def gram(rows: Any, x: Any, workers: Workers) -> Any:
        products.append(4 * vectorizer.counts_._pairs.size * x.shape[1])
        return product.gram(rows, x, workers)

    texts, (vectorizer, embedder) = wikipedia(data), our_pipeline()
    setattr(svd, "gram", gram)  # noqa: B010
    for stage, owner, name in STAGES:
        setattr(owner, name, timed(stage, getattr(owner, name)))
    product_kernel.gram = counted(product_kernel.gram, 4)
    product_kernel.multiply = counted(product_kernel.multiply, 2)

    total = seconds(lambda: embedder.fit(vectorizer.fit(texts).counts_))
    n_tokens, table = vectorizer.counts_.term_counts.sum(), vectorizer.cooccurrence_
    n_cells = embedder.components_.size
    traffic = {  # in bytes; an entry has 6, or 3 weighted; a window has 128
        "Tokenise": sum(map(len, texts)) + 4 * n_tokens,
        "Count": (4 + 8 + 128) * n_tokens + 6 * table.nnz,
        "Weight": (6 + 6 + 3) * table.nnz,
        "Factorise": 3 * operations["Factorise"] / (4 * product_kernel.STRIP),
        "Focus": 4 * (3 + 1) * n_cells,
        "Spelling": 4 * 2 * 2 * n_cells,
    }
    operations["Factorise"] += 2 * 3 * 3 * n_cells * embedder.n_components
    operations["Focus"] += 2 * 3 * n_cells * embedder.n_components
    bandwidth, rate = bytes_per_second(), flops()
    print(
        f"\n{bandwidth / 1e9:.0f} GB/s, {rate / 1e9:.0f} GFLOPS, {table.nnz:,} entries"
    )
    print_header("Stage", "Share", "Bound, seconds", "Set by")
    for stage, taken in times.items():
        bounds = (
            (traffic[stage] / bandwidth, "memory"),
            (operations[stage] / rate, "arithmetic"),
        )
        bound, cause = max(bounds)
        print_row(stage, f"{taken / total:.0%}", f"{bound:.2f}", cause)
    print_row("The rest", f"{1 - times.total() / total:.0%}", "", "")
