"""Pictures of vectors and counts. Needs the ``plot`` extra.

Each function draws on the matplotlib axes `ax`, or on a new figure, and returns the
axes. Words are drawn as typed, never as mathematics or TeX.
"""

from collections.abc import Hashable, Iterable
from itertools import product
from typing import Any

import numpy as np
from sklearn.manifold import smacof
from sklearn.metrics.pairwise import cosine_distances
from sklearn.utils.validation import check_array, check_is_fitted

from ._corpus_counts import CorpusCounts
from ._linalg.dense import unit_rows
from ._runtime.checks import check_integer
from ._runtime.extras import import_extra
from ._runtime.types import Array
from ._text.documents import as_text, is_sequence
from ._text.escape import printable
from ._word_vectors.vectors import UnknownWordError, WordVectors
from .inspection._layout import densest, lay_out_documents
from .inspection._reading import number_groups

__all__ = ["document_map", "pmi_heatmap", "spectrum", "word_map"]

_AS_TYPED = {"parse_math": False, "usetex": False}
_CENTRED = {"textcoords": "offset points", "ha": "center", "va": "center"}
_MOST_GROUPS = 200  # whose names fit on a map
_NAMING_TERMS = 3


def word_map(vectors: WordVectors, words: Any, *, topn: int = 5, ax: Any = None) -> Any:
    """Draw words and their nearest neighbours in the plane.

    Each of `words`, which may be one string, is in bold, and in one colour with its
    `topn` neighbours. The layout keeps the cosine distances as well as two dimensions
    allow.
    """
    check_integer("topn", topn, 0)
    chosen = _as_words(words)
    groups = {word: group for group, word in enumerate(chosen)}
    for group, word in enumerate(chosen):
        for neighbour, _ in vectors.most_similar(word, topn=topn):
            groups.setdefault(neighbour, group)
    points = _lay_out(unit_rows(vectors[list(groups)]).astype(float))

    ax = _axes(ax, (8, 6))
    colours = [f"C{group % 10}" for group in groups.values()]
    ax.scatter(*points.T, c=colours, s=18, zorder=3)
    ax.set(xticks=[], yticks=[])
    ax.margins(0.15)
    weights = ["bold" if word in chosen else "normal" for word in groups]
    styles = [{"color": c, "weight": w} for c, w in zip(colours, weights, strict=True)]
    _label(ax, list(groups), points, styles, padding=0.5)
    return ax


def document_map(
    rows: Any, groups: Any = None, *, names: Any = None, ax: Any = None
) -> Any:
    """Draw documents in the plane, coloured by group, with each group's name on it.

    Documents with a high cosine lie close together. The layout is a t-SNE of a sample,
    with every other document among its nearest neighbours in that sample, so the sizes
    of the gaps between groups mean little. The groups do not steer it.

    Parameters
    ----------
    rows : {array-like, sparse matrix} of shape (n_documents, n_features)
        What a vectorizer gave for the documents.
    groups : array-like of shape (n_documents,) or None, default=None
        The cluster or class of each document, of at most 200. Group -1, which is noise
        to scikit-learn's clusterers, is grey.
    names : mapping, list or None, default=None
        For each group, a string or a list of terms, of which the first three are shown.
        It may be the result of :func:`~sklearn_pmi.inspection.key_terms`. A list is in
        the sorted order of the groups. A group with no name is shown as itself.
    """
    rows = check_array(
        rows, accept_sparse="csr", dtype=[float, np.float32], input_name="rows"
    )
    n = rows.shape[0]
    if groups is None and names is not None:
        raise ValueError("names are for groups; give the group of each row too.")
    distinct, numbers = number_groups(np.zeros(n) if groups is None else groups, n)
    if len(distinct) > _MOST_GROUPS:
        raise ValueError(
            f"There are {len(distinct):,} groups, and a map can name {_MOST_GROUPS}. "
            "Merge the small ones, or leave groups out."
        )
    titles = [] if groups is None else _group_names(distinct, names)
    ax = _axes(ax, (10, 7.5))
    points = lay_out_documents(rows, numbers)

    colours = _group_colours(len(distinct))
    colours[[group == -1 for group in distinct]] = 0.75
    ax.scatter(
        *points.T,
        c=colours[numbers],
        s=np.clip(60_000 / n, 1, 30),
        alpha=0.7,
        linewidths=0,
        rasterized=n > 5000,
    )
    ax.set(xticks=[], yticks=[])
    ax.margins(0.08)
    if titles:
        centres = np.array([densest(points[numbers == i]) for i in range(len(titles))])
        font = {"color": "0.1", "size": 9 if len(titles) <= 50 else 6}
        box = {"boxstyle": "round,pad=0.2", "fc": (1, 1, 1, 0.85)}
        styles = [font | {"bbox": box | {"ec": colour}} for colour in colours]
        _label(ax, titles, centres, styles, padding=2.5)
    return ax


def spectrum(embedder: Any, *, ax: Any = None) -> Any:
    """Draw a PMISVDEmbedder's singular values, to see where components stop helping."""
    check_is_fitted(embedder)
    if not hasattr(embedder, "singular_values_"):
        raise TypeError(
            f"embedder must be a PMISVDEmbedder, not {type(embedder).__name__}; take "
            "it from its pipeline, as in pipeline[1]."
        )
    values = embedder.singular_values_
    ax = _axes(ax, (6, 4))
    ax.plot(np.arange(1, len(values) + 1), values, marker=".", markersize=3)
    ax.set(xlabel="Component", ylabel="Singular value")
    if values.all():
        ax.set_yscale("log", subs=[2, 3, 5])
        ax.yaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_minor_formatter("{x:g}")
    ax.xaxis.get_major_locator().set_params(integer=True)
    ax.grid(alpha=0.3, which="both")
    return ax


def pmi_heatmap(counts: CorpusCounts, words: Any, *, ax: Any = None) -> Any:
    """Draw the PMI of each pair of `words`, from a fitted vectorizer's ``counts_``.

    Pairs that were never counted are grey.
    """
    if not isinstance(counts, CorpusCounts):
        raise TypeError(
            f"counts must be a CorpusCounts, not {type(counts).__name__}; take a "
            "fitted vectorizer's counts_."
        )
    chosen = _as_words(words)
    for word in chosen:
        if word not in counts._columns:
            raise UnknownWordError(word, counts.terms)
    numbers = np.array([counts._columns[word] for word in chosen])
    table, values = counts._pmi(), np.full((len(chosen), len(chosen)), np.nan)
    for i, j in np.ndindex(values.shape):
        # Of two terms, the earlier is the one that is more surely a context.
        context, term = sorted(numbers[[i, j]])
        row = slice(*table.indptr[term : term + 2])
        stored = table.data[row][table.indices[row] == context]
        values[i, j] = stored[0] if len(stored) else np.nan

    ax = _axes(ax, (6.5, 5.5))
    reach = np.abs(np.nan_to_num(values)).max() or 1
    ax.set_facecolor("0.8")
    image = ax.imshow(values, cmap="RdBu_r", vmin=-reach, vmax=reach)
    ticks, labels = range(len(chosen)), list(map(printable, chosen))
    ax.set_xticks(ticks, labels, rotation=45, ha="right", **_AS_TYPED)
    ax.set_yticks(ticks, labels, **_AS_TYPED)
    ax.figure.colorbar(image, ax=ax, label="PMI (grey: no pair counted)")
    return ax


def _axes(ax: Any, size: tuple[float, float]) -> Any:
    if ax is not None:
        return ax
    pyplot = import_extra("matplotlib.pyplot", "plot")
    return pyplot.subplots(figsize=size, layout="constrained")[1]


def _as_words(words: Any) -> list[str]:
    many = isinstance(words, Iterable) and not isinstance(words, str)
    chosen = list(dict.fromkeys(map(as_text, words if many else [words])))
    if not chosen:
        raise ValueError("words is empty; give at least one word to draw.")
    return chosen


def _group_names(groups: list[Hashable], names: Any) -> list[str]:
    if hasattr(names, "items"):
        names = dict(names.items())
        if names and not any(group in names for group in groups):
            raise ValueError(
                f"names has keys such as {next(iter(names))!r}, but the groups are "
                f"such as {groups[0]!r}."
            )
    elif names is not None:
        if not is_sequence(names) or len(names := list(names)) != len(groups):
            raise ValueError(
                "names must map groups to their names, or list one for each of the "
                f"{len(groups)} groups."
            )
        names = dict(zip(groups, names, strict=True))
    titles = []
    for group in groups:
        name = (names or {}).get(group, [])
        terms = list(name)[:_NAMING_TERMS] if is_sequence(name) else [name]
        words = [str(term[0] if is_sequence(term) else term) for term in terms]
        titles.append(", ".join(words) or str(group))
    return titles


def _group_colours(n: int) -> Array:
    """Give matplotlib's ten colours, or else even hues in three tones by turns."""
    colors = import_extra("matplotlib.colors", "plot")
    if n <= 10:
        return np.array([colors.to_rgb(f"C{i}") for i in range(n)])
    tones = np.resize([(0.9, 0.9), (0.5, 0.85), (0.9, 0.55)], (n, 2))  # S and V
    return np.asarray(colors.hsv_to_rgb(np.column_stack([np.arange(n) / n, tones])))


def _lay_out(vectors: Array) -> Array:
    """Start from the principal components, and refine by stress majorisation."""
    left, values, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    start: Array = np.pad(left * values, [(0, 0), (0, 2)])[:, :2]
    distances = cosine_distances(vectors)
    if distances.max() < 1e-6:  # one word, or words that are all alike
        return start
    return np.asarray(smacof(distances, init=start, n_init=1, max_iter=100)[0])


def _label(
    ax: Any, texts: list[str], points: Array, styles: list[Any], padding: float
) -> None:
    """Put each text at the nearest place to its point that covers no text or point."""
    labels = [
        ax.annotate(printable(text), point, (0, 0), **_CENTRED, **_AS_TYPED, **style)
        for text, point, style in zip(texts, points, styles, strict=True)
    ]
    ax.figure.draw_without_rendering()
    pixels = ax.figure.dpi / 72  # in a typographic point
    centres = ax.transData.transform(points)
    low, high = ax.get_window_extent().get_points()
    # Boxes that are taken, as centres and half sizes.
    taken, halves = centres, np.full(centres.shape, 2.5 * pixels)
    angles = np.pi / 2 + np.arange(12) * np.pi / 6
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    gaps, ways = map(np.array, zip(*product(range(3, 120, 5), directions), strict=True))
    for label, centre, point in zip(labels, centres, points, strict=True):
        half = label.get_window_extent().size / 2 + padding * pixels
        to_edge = ways / np.abs(ways).max(axis=1, keepdims=True) * half
        places = centre + to_edge + ways * gaps[:, None] * pixels
        clashes = (np.abs(places[:, None] - taken) < half + halves).all(axis=2)
        outside = ((places - half < low) | (places + half > high)).any(axis=1)
        best = (clashes.sum(axis=1) + outside).argmin()
        label.set_position((places[best] - centre) / pixels)
        label.set_in_layout(False)
        taken, halves = np.vstack([taken, places[best]]), np.vstack([halves, half])
        if gaps[best] > 5:  # too far to be read as this point's without a line
            end = ax.transData.inverted().transform(places[best] - to_edge[best])
            line = np.transpose([point, end])
            ax.plot(*line, color="0.7", lw=0.6, zorder=1, scalex=False, scaley=False)
