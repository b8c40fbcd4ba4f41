"""Larger corpora: streaming, batches, a cluster, and how the table grows."""

import resource
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from common import our_vectors, parse_arguments, print_header, print_row, wikipedia
from measure import apart, paired, peak_gigabytes, seconds

from sklearn_pmi import CooccurrenceVectorizer, PMIVectorizer
from sklearn_pmi._io.corpus_files import CorpusReader

SHARES = [1 / 16, 1 / 8, 1 / 4, 1 / 2, 1]


def stream(path: Path, copies: int) -> Iterator[Any]:
    return (x.document for x in CorpusReader().records([str(path)] * copies))


def train(path: Path, n_lines: int, copies: int) -> float:
    """Time what the command does. Copies of a text have as many words as it has."""
    documents = islice(stream(path, copies), n_lines * copies)
    return seconds(our_vectors, documents, min_count=5 * copies)


def streaming(options: Any) -> None:
    from matplotlib.figure import Figure

    texts, path = wikipedia(options.data), options.cache / "plain.txt"
    path.write_text("\n".join(texts), "utf-8")
    lengths = np.cumsum(
        CooccurrenceVectorizer(min_count=1, window=1).fit_transform(texts).sum(axis=1),
        dtype=np.int64,
    )
    rows = []
    print_header("Million tokens", "Seconds", "Peak GB")
    for share, copies in [*((share, 1) for share in SHARES), (1, 3), (1, 10)]:
        n_lines = int(share * len(texts))
        rows.append(
            (lengths[n_lines - 1] * copies / 1e6, *apart(train, path, n_lines, copies))
        )
        print_row(f"{rows[-1][0]:.1f}", f"{rows[-1][1]:.1f}", f"{rows[-1][2]:.2f}")
    path.unlink()

    figure = Figure((8, 3.2), layout="constrained")
    tokens, *columns = np.transpose(rows)
    for ax, column, title in zip(
        figure.subplots(1, 2), columns, ["Seconds", "Peak memory, GB"], strict=True
    ):
        ax.plot(tokens[4:], column[4:], "o--", color="C1", label="Copies of Wikipedia")
        ax.plot(tokens[:5], column[:5], "o-", color="C0", label="Parts of Wikipedia")
        ax.set(
            xscale="log",
            xlabel="Million tokens",
            title=title,
            ylim=(0, 1.1 * max(column)),
        )
        ax.xaxis.set_major_formatter("{x:g}")
        ax.grid(alpha=0.3)
    figure.axes[0].legend(reverse=True)
    figure.savefig(options.cache / "scaling.png", dpi=110)


def in_batches(data: Path) -> float:
    texts, vectorizer = wikipedia(data), CooccurrenceVectorizer()
    size = len(texts) // 100 + 1

    def run() -> Any:
        for start in range(0, len(texts), size):
            vectorizer.partial_fit(texts[start : start + size])
        return vectorizer.counts_

    return seconds(run)


def at_once(data: Path) -> float:
    return seconds(CooccurrenceVectorizer().fit, wikipedia(data))


def batches(options: Any) -> None:
    print_header("Counting Wikipedia", "Seconds", "Peak GB")
    for title, function in [
        ("One `fit`", at_once),
        ("100 of `partial_fit`", in_batches),
    ]:
        time, peak = np.median(
            [apart(function, options.data) for _ in range(3)], axis=0
        )
        print_row(title, f"{time:.1f}", f"{peak:.2f}")


def cluster(options: Any) -> None:
    import dask.bag
    from distributed import Client, wait

    import sklearn_pmi.dask

    texts, vectorizer = wikipedia(options.data), CooccurrenceVectorizer(n_jobs=2)
    print_header("Counting Wikipedia", "Two workers, s", "Two threads, s")
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        for n in (2, 8):
            size = len(texts) // n + 1
            parts = client.scatter([texts[i * size : (i + 1) * size] for i in range(n)])
            bag = dask.bag.from_delayed(parts).persist()
            wait(bag)
            times = paired(
                lambda bag=bag: sklearn_pmi.dask.fit(vectorizer, bag),
                lambda: vectorizer.fit(texts),
                runs=3,
            )
            print_row(f"{n} partitions", *(f"{time:.1f}" for time in times))


def read_part(path: Path, copy: int) -> list[str]:
    """Give some lines, made distinct from those of other copies by their spaces."""
    return [line + " " * copy for line in path.read_text("utf-8").split("\n")]


def features_on_cluster(paths: list[Path], copies: int) -> tuple[float, float]:
    """Give the seconds, and the peak of the larger worker."""
    import dask.bag
    from distributed import Client

    import sklearn_pmi.dask

    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        read = dask.delayed(read_part)
        bag = dask.bag.from_delayed([read(x, i) for i in range(copies) for x in paths])
        time = seconds(sklearn_pmi.dask.fit, PMIVectorizer(min_count=5 * copies), bag)
        return time, max(client.run(peak_gigabytes).values())


def features(options: Any) -> None:
    texts = wikipedia(options.data)
    paths = [options.cache / f"part-{i}.txt" for i in range(2)]
    for i, path in enumerate(paths):
        path.write_text("\n".join(texts[i::8]), "utf-8")
    print_header("Megabytes of text", "Seconds", "A worker's peak GB", "The client's")
    for copies in (1, 10):
        (time, worker), client = apart(features_on_cluster, paths, copies)
        size = copies * sum(path.stat().st_size for path in paths) / 1e6
        print_row(f"{size:.0f}", f"{time:.0f}", f"{worker:.2f}", f"{client:.2f}")


def growth(options: Any) -> None:
    texts, rows = wikipedia(options.data), []
    print_header(
        "Million tokens", "Terms", "Million entries", "Uncut: words", "Million entries"
    )
    for share in SHARES:
        part = texts[: int(share * len(texts))]
        cut = CooccurrenceVectorizer(min_count=5).fit(part).counts_
        uncut = CooccurrenceVectorizer(min_count=1, max_contexts=None).fit(part).counts_
        rows.append(
            [
                uncut.term_counts.sum(),
                *(x for c in (cut, uncut) for x in (len(c.terms), len(c._pairs.data))),
            ]
        )
        print_sizes(rows[-1])
    # A power law through the last doubling, since the exponents fall as a corpus grows.
    powers = np.log(np.divide(rows[-1], rows[-2]))
    for n_tokens in (1e9, 1e10):
        print_sizes(rows[-1] * (n_tokens / rows[-1][0]) ** (powers / powers[0]))
    print(
        "\nThe last two rows are estimates, by the powers",
        (powers / powers[0])[1:].round(2),
    )


def print_sizes(row: Any) -> None:
    print_row(*(f"{x:,.0f}" if i % 2 else f"{x / 1e6:,.1f}" for i, x in enumerate(row)))


def capped(name: str) -> str:
    """Try an extreme job with 8 GB of address space and two minutes of processor."""
    resource.setrlimit(resource.RLIMIT_AS, (8 * 10**9,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
    make, settings = EXTREMES[name]
    documents, outcome = make(), ["Done"]

    def run() -> None:
        try:
            our_vectors(documents, **settings)
        except MemoryError as error:
            outcome[0] = str(error)

    return f"{seconds(run):.1f} | {outcome[0]}"


def zipf(n_tokens: int) -> list[str]:
    rng = np.random.default_rng(0)
    parts = (rng.zipf(1.3, 10**6) % 50_000 for _ in range(n_tokens // 10**6))
    return [" ".join(" ".join(map(str, part.tolist())) for part in parts)]


EXTREMES = {
    "One document of 50 million tokens": (lambda: zipf(50_000_000), {}),
    "Ten million short documents": (
        lambda: (f"w{i % 9973} v{i % 1009}" for i in range(10**7)),
        {},
    ),
    "A million terms": (
        lambda: [f"w{i} v{i % 1009} u{i % 997}" for i in range(10**6)],
        {"min_count": 1},
    ),
    "A window of 1,000": (lambda: zipf(2_000_000), {"window": 1000}),
    "100,000 distinct words in one window": (
        lambda: [range(100_000)],
        {"window": None, "min_count": 1, "max_contexts": None},
    ),
}


def limits(options: Any) -> None:
    print_header("Under a cap of 8 GB", "Peak GB", "Seconds", "Outcome")
    for name in EXTREMES:
        outcome, peak = apart(capped, name)
        print_row(name, f"{peak:.2f}", outcome)


PARTS = {f.__name__: f for f in (streaming, batches, cluster, features, growth, limits)}

if __name__ == "__main__":
    arguments = parse_arguments(__doc__, PARTS)
    for part in arguments.only:
        PARTS[part](arguments)
