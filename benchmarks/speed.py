"""Wikipedia to word vectors: time and memory beside the peers."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from common import (
    our_vectors,
    parse_arguments,
    print_header,
    print_row,
    tokenise,
    wikipedia,
)
from measure import apart, seconds
from peers import PEERS, train, write_tokens
from scipy import sparse
from scipy.sparse.linalg import svds


def ours(data: Path) -> float:
    return seconds(our_vectors, wikipedia(data))


def gensim(peer: str, tokens: Path) -> float:
    import gensim.models  # noqa: F401  (the import is not timed)

    return seconds(train, peer, tokens)


def by_hand(data: Path) -> float:
    return seconds(count_and_factorise, wikipedia(data))


def count_and_factorise(texts: list[str], window: int = 15, width: int = 10_000) -> Any:
    """Do what a user would write with NumPy and SciPy, on a table the size of ours."""
    documents = [re.findall(r"\w+", text.lower()) for text in texts]
    counts = Counter(token for document in documents for token in document)
    terms = {word: i for i, (word, n) in enumerate(counts.most_common()) if n >= 5}
    gap = [""] * window
    ids = np.fromiter((terms.get(t, -1) for d in documents for t in d + gap), np.int32)
    del documents
    table = sparse.csr_array((len(terms), width), dtype=np.float32)
    for d in range(1, window + 1):
        for rows, columns in [(ids[d:], ids[:-d]), (ids[:-d], ids[d:])]:
            keep = (rows >= 0) & (columns >= 0) & (columns < width)
            weights = np.full(keep.sum(), 1 / d, np.float32)
            table += sparse.csr_array(
                (weights, (rows[keep], columns[keep])), table.shape
            )
    row_sums, column_sums = table.sum(axis=1), table.sum(axis=0)
    table.data /= np.repeat(row_sums, np.diff(table.indptr))
    table.data = np.log1p(table.data * (column_sums.sum() / column_sums)[table.indices])
    return svds(table, 100, solver="propack", random_state=0)


def main() -> None:
    options = parse_arguments(__doc__, ["ours", "skipgram", "cbow", "by_hand"])
    runs = [apart(ours, options.data) for _ in range(3)]
    rows = {}
    tokens = options.cache / "wikipedia.txt"
    for peer in [peer for peer in ("skipgram", "cbow") if peer in options.only]:
        write_tokens(tokenise(wikipedia(options.data)), tokens)
        rows[PEERS[peer]] = apart(gensim, peer, tokens)
        tokens.unlink()
    if "by_hand" in options.only:
        rows["NumPy, SciPy and `svds`"] = apart(by_hand, options.data)
    # Ours is short, so it runs before and after the peers, in case the machine drifts.
    runs += [apart(ours, options.data) for _ in range(2)]
    rows = {"sklearn-pmi": tuple(np.median(runs, axis=0))} | rows
    print_header("", "Seconds", "Times ours", "Peak GB")
    for title, (time, peak) in rows.items():
        print_row(
            title, f"{time:.1f}", f"{time / rows['sklearn-pmi'][0]:.1f}", f"{peak:.2f}"
        )


if __name__ == "__main__":
    main()
