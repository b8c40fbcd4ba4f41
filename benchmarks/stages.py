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
from sklearn_pmi._linalg import product_kernel
from sklearn_pmi._runtime.threads import Workers
from sklearn_pmi._word_vectors import factorisation
from sklearn_pmi._word_vectors.subwords import Subwords

STAGES = [
    ("Tokenise", _vectorizer, "TokenStore"),
    ("Count", _vectorizer, "combine"),
    ("Find the axes", factorisation, "_axes_of_sample"),
    ("Project", factorisation, "projected_svd"),
    ("Subwords", Subwords, "add_to"),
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

    texts, (vectorizer, embedder) = wikipedia(data), our_pipeline(pooling=None)
    for stage, owner, name in STAGES:
        setattr(owner, name, timed(stage, getattr(owner, name)))
    product_kernel.gram = counted(product_kernel.gram, 4)
    product_kernel.multiply = counted(product_kernel.multiply, 2)

    total = seconds(lambda: embedder.fit(vectorizer.fit(texts).counts_))
    n_tokens, table = vectorizer.counts_.term_counts.sum(), vectorizer.cooccurrence_
    n_cells = embedder.components_.size
    traffic = {  # in bytes; an entry has 6, and a window 64
        "Tokenise": sum(map(len, texts)) + 4 * n_tokens,
        "Count": (2 * 4 + 2 + 2 * 4 + 64) * n_tokens + 6 * table.nnz,
        "Find the axes": 6 * operations["Find the axes"] / (4 * product_kernel.STRIP),
        "Project": 6 * table.nnz + 4 * n_cells,
        "Subwords": 4 * 2 * n_cells,
    }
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
