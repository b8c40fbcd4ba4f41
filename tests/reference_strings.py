"""The steps from counts to a table of terms, in dense float64 and with no cunning."""

import numpy as np
import reference
from reference import unit

MASK = 2**64 - 1


def random_rows(keys, width):
    def bytes_of(code):
        for shift in (30, 27, 31):
            code = (code ^ code >> shift) * 0xBF58476D1CE4E5B9 & MASK
        return (code ^ code >> 32).to_bytes(8, "little")

    steps = [0x9E3779B97F4A7C15 * (i + 1) for i in range(width // 8 + 1)]
    rows = [[*b"".join(bytes_of(int(key) + x & MASK) for x in steps)] for key in keys]
    return unit(np.array(rows)[:, :width] - 127.5)


def pieces_of(word):
    word = f"<{word}>"
    return {word[i : i + n] for n in (3, 4) for i in range(len(word) - n + 1)}


def idf(frequencies, n_documents):
    return 1 + np.log((1 + n_documents) / (1 + np.minimum(frequencies, n_documents)))


def weights(counts, terms):
    """Give each term's idf and burstiness."""
    frequencies = (counts > 0).sum(axis=0)
    marks = np.where([term in "!?" for term in terms], 0.5, 1)
    burstiness = (reference.damp(counts).sum(axis=0) + 1) / (frequencies + 1)
    return marks * idf(frequencies, len(counts)), burstiness


def spelling(counts, terms):
    """Give the terms' features: their pieces in order of spelling, then their own."""
    held = list(map(pieces_of, terms))
    pieces = sorted(set().union(*held))
    holds = np.array([[piece in own for piece in pieces] for own in held])
    own, burstiness = weights(counts, terms)
    rarity = idf((counts > 0).sum(axis=0) @ holds, len(counts)) ** 1.3
    return np.hstack([np.sqrt(burstiness)[:, None] * holds * rarity, np.diag(own**1.3)])


def documents(counts, features):
    damped = reference.damp(counts)
    return damped / np.sqrt(damped**2 @ (features**2).sum(axis=1))[:, None]


def pmi_vectors(pairs, totals, documents, keys, weight, k):
    table = reference.pmi(
        *(pairs, totals, totals),
        pmi="soft",
        context_smoothing=0.9,
        frequency_threshold=5e-5,
        frequency_power=0.25,
    )
    weighted = documents * weight
    basis = np.linalg.qr(weighted.T @ weighted @ random_rows(keys, k))[0]
    left, values, _ = np.linalg.svd(table @ basis, full_matrices=False)
    return unit(left * values**0.25)


def add_documents(vectors, documents, weight):
    pooled = unit(documents * weight @ vectors)
    pooled -= pooled.mean(axis=0)
    pooled /= np.sqrt((pooled**2).sum(axis=1).mean())
    around = [pooled[column > 0] for column in documents.T]
    return vectors + [4 * np.sqrt(len(x) / (len(x) + 10)) * x.mean(0) for x in around]


def joint_axes(documents, dense, spelling, keys, k):
    """Give the axes, with a row for each dense feature and each of spelling."""
    sizes = np.linalg.norm(spelling, axis=1, keepdims=True)
    start = dense + 0.05 * sizes * random_rows(~keys, dense.shape[1])
    rows = documents @ np.hstack([dense, spelling])
    basis = np.linalg.qr(rows.T @ documents @ start)[0]
    basis = np.linalg.qr(rows.T @ rows @ basis)[0] if basis.shape[1] > k else basis
    axes = basis @ np.linalg.svd(rows @ basis)[2][:k].T
    mean = (rows @ axes).mean(axis=0)
    shared = mean @ mean / np.mean((rows @ axes @ unit(mean)) ** 2)
    return axes - 0.8 * shared * np.outer(axes @ unit(mean), unit(mean))


def place(counts, terms, columns, meaning):
    """Give each term's row, and the row that its pieces alone would give it."""
    features, (own, burstiness) = spelling(counts, terms), weights(counts, terms)
    totals, frequencies = counts.sum(axis=0), (counts > 0).sum(axis=0)
    pieces = features[:, : -len(terms)]
    holds, trust = pieces > 0, np.sqrt(totals) / np.sqrt(totals).mean()
    weight = own * burstiness  # an unseen word weighs as a rare term does
    weighted = (np.median(weight[len(terms) // 2 :]) / weight)[:, None] * meaning
    means = (holds.T * trust) @ weighted / (trust @ holds + 1)[:, None]
    rarity = idf(frequencies @ holds, len(counts))[:, None] ** 1.3
    rows = 1.5 * rarity * (pieces.T @ columns) + means / np.median(holds.sum(axis=1))
    shares = np.sqrt(burstiness) / 1.5 + 0.5 / frequencies
    known = meaning + own[:, None] ** 2.6 * columns + shares[:, None] * (holds @ rows)
    return known, holds @ rows
