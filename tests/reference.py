"""The method in slow, plain code, and the corpora that it is tried on."""

import functools
import math
import re
import unicodedata
from collections import Counter

import numpy as np

_ELIDED = """c d j l m n s t qu jusqu lorsqu puisqu quoiqu quelqu v un all dall dell
nell sull coll quell quest bell sant senz tutt anch com cos dov ch gl quand mezz"""
ELIDED = _ELIDED.split()
UNSPACED = [
    *[(0xE00, 0xEFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x1950, 0x19DF)],
    *[(0x1A20, 0x1AAF), (0x3005, 0x3006), (0x3040, 0x312F), (0x31F0, 0x31FF)],
    *[(0x3400, 0xA4CF), (0xF900, 0xFAFF), (0xFF66, 0xFF9D), (0x20000, 0x3FFFF)],
]


@functools.cache
def role(character, rules):
    """Name a character's role by a letter, so that a pattern can find the tokens."""
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    special = {"'": "'\u2019", "j": "\u200c\u200d", "_": "\xad\u2060", "D": "_"}
    if rules > 1:
        special["'"] += "\u2018\uff07"
        special["_"] += "\u0640\u034f"
        special |= {"·": "\xb7\u0387\u055a\u055b\u055c\u055e\u055f\u05f3\u05f4\u2027"}
        special |= {'"': '"', "m": "\uff9e\uff9f", " ": "\u200b"}
    for kind, members in special.items():
        if character in members:
            return kind
    if rules > 1 and (category == "Cf" or "VARIATION SELECTOR" in name):
        return "_"
    if rules > 1 and category == "Pc":
        return "D"
    if category[0] == "L" and any(a <= ord(character) <= b for a, b in UNSPACED):
        return "U"
    return {"L": "L", "N": "D", "M": "m", "P": "$", "S": "$"}.get(category[0], " ")


def tokenize(text, lowercase=True, rules=2, cjk=False, symbols=False):
    roles = "".join(role(character, rules) for character in text) + " "
    letters = "LD" if cjk else "LDU"

    def stays(start, i):
        if roles[i] == "'":
            vowel = re.match("[aehiouyAEHIOUY0-9\xc0-\u017f]", text[i + 1 : i + 2])
            elided = text[start:i].isascii() and text[start:i].lower() in ELIDED
            return roles[i + 1] in letters and not (rules > 1 and vowel and elided)
        if roles[i] == '"':
            return re.fullmatch('[\u05d0-\u05ea]"[\u05d0-\u05ea]', text[i - 1 : i + 2])
        if roles[i] == "·":
            return roles[start:i].rstrip("mj_")[-1] == "L" == roles[i + 1]
        return roles[i] in letters + "mj_"

    spans, start, previous = [], 0, None
    while start < len(text):
        stop, is_split = start + 1, cjk and roles[start] == "U"
        while (is_split and roles[stop] in "mj_") or (
            roles[start] in letters and stays(start, stop)
        ):
            stop += 1
        if is_split and previous is not None:
            spans.append((previous, stop))
        if roles[start] in "LDU" or (symbols and roles[start] in "'·\"$"):
            spans.append((start, stop))
        previous, start = start if is_split else None, stop

    def spell(start, stop):
        word = "".join(
            "'" if roles[i] == "'" else text[i]
            for i in range(start, stop)
            if roles[i] not in "j_"
            or (roles[i] == "j" and i + 1 < stop and roles[i + 1] in "LDUm")
        )
        if rules == 1:
            return unicodedata.normalize("NFC", word.lower() if lowercase else word)
        word = re.sub("[A-Z]", lambda m: m[0].lower(), word) if lowercase else word
        word = unicodedata.normalize("NFKC", word)
        word = word.lower().replace("i\u0307", "i") if lowercase else word
        word = re.sub("[ \u0640]", "", unicodedata.normalize("NFKC", word))
        return word.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")

    return [spell(*span) for span in spans]


def terms_of(documents, min_count=1):
    counts = Counter(token for document in documents for token in document)
    kept = [word for word in counts if counts[word] >= min_count]
    return sorted(kept, key=lambda word: (-counts[word], word))


def term_counts(documents, terms):
    return np.array([[list(d).count(term) for term in terms] for d in documents], float)


def pair_counts(documents, terms, window, weighting):
    columns = {term: column for column, term in enumerate(terms)}
    table = np.zeros((len(terms), len(terms)))
    for document in documents:
        for i, term in enumerate(document):
            for j, context in enumerate(document):
                if i != j and term in columns and context in columns:
                    weight = pair_weight(abs(i - j), window, weighting)
                    table[columns[term], columns[context]] += weight
    return table


def pair_weight(distance, window, weighting):
    if window is None:
        return 1
    if distance > window:
        return 0
    linear = (window - distance + 1) / window
    return {"harmonic": 1 / distance, "linear": linear, "uniform": 1}[weighting]


def pmi(
    table,
    term_totals=None,
    context_totals=None,
    *,
    pmi="raw",
    shift=1,
    context_smoothing=1,
    frequency_threshold=None,
    frequency_power=0,
):
    if term_totals is None:
        term_totals, context_totals = table.sum(axis=1), table.sum(axis=0)

    def keep(count):
        if frequency_threshold is None or not count:
            return 1
        return min(1, math.sqrt(frequency_threshold * sum(term_totals) / count))

    damped = table * np.outer(
        list(map(keep, term_totals)), list(map(keep, context_totals))
    )
    smoothed = [x**context_smoothing if x else 0 for x in damped.sum(axis=0)]
    out = np.zeros(table.shape)
    for i, j in zip(*np.nonzero(table), strict=True):
        ratio = damped[i, j] / damped[i].sum() / (smoothed[j] / sum(smoothed)) / shift
        value = math.log(
            {"raw": ratio, "positive": max(ratio, 1), "soft": 1 + ratio}[pmi]
        )
        value *= (term_totals[i] * keep(term_totals[i])) ** frequency_power
        out[i, j] = value * (context_totals[j] * keep(context_totals[j])) ** (
            frequency_power / 2
        )
    return out


def unit(rows):
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)


def damp(counts):
    return np.where(counts > 0, 1 + np.log(np.maximum(counts, 1)), 0)


def joint_rows(counts, features, k):
    """Put the terms' features on the k leading axes of the documents' features."""
    return features @ np.linalg.svd(counts @ features)[2][:k].T


def expected_pmi(counts, sizes):
    prior = sizes / sizes.sum()
    smoothed = [(column + 2 * prior) / (column.sum() + 2) for column in counts.T]
    return [sum(given * np.log(given / prior)) for given in smoothed]


def pool(counts, vectors, pooling):
    """Pool documents with the weights that they themselves give."""
    if pooling == "max":
        return np.array([vectors[row > 0].max(axis=0) for row in counts])
    if pooling == "idf":
        idf = 1 + np.log((1 + len(counts)) / (1 + (counts > 0).sum(axis=0)))
        return damp(counts) * idf @ vectors
    shares = counts / counts.sum(axis=1, keepdims=True)
    if pooling == "mean":
        return shares @ vectors
    rows = shares * 1e-3 / (1e-3 + counts.sum(axis=0) / counts.sum()) @ vectors
    common = np.linalg.svd(rows)[2][0]
    return rows - np.outer(rows @ common, common)


def distill(counts, table, teacher, is_held):
    """Give each term's unit row, once it has learned from a teacher's documents."""
    k, sizes = table.shape[1], np.linalg.norm(table, axis=1)
    multiples = damp(counts) / np.linalg.norm(damp(counts) @ table, axis=1)[:, None]
    rows, targets = multiples @ table, unit(teacher - teacher.mean(axis=0))

    def ridge(x, y):
        return np.linalg.solve(x.T @ x + 0.5 * np.eye(x.shape[1]), x.T @ y)

    def learn(used, y):
        linear = ridge(rows[used], y[used])
        own = ridge(multiples[used] * sizes, y[used] - rows[used] @ linear)
        return linear, table @ linear + sizes[:, None] * own

    found = multiples[is_held] @ learn(~is_held, targets)[1]
    weight = np.clip(np.sum(found * targets[is_held]) / np.sum(found**2), 0, 1)
    linear, taught = learn(slice(None), weight * targets)
    wide = np.hstack([taught, 0.5 * table])
    common = unit(table[: 8 * k]) @ np.hstack([linear, 0.5 * np.eye(k)]) / 8**0.5
    axes = np.linalg.svd(np.vstack([multiples @ wide, common]))[2][:k].T
    return unit(wide @ axes)


def random_corpus(seed, n_documents=30, n_words=25, longest=20):
    """Give token lists, some of them empty, with Zipf's frequencies."""
    rng = np.random.default_rng(seed)
    odds = 1 / np.arange(1, n_words + 1)
    sizes = rng.integers(0, longest + 1, n_documents)
    tokens = rng.choice(n_words, sizes.sum(), p=odds / odds.sum())
    return [[f"w{i}" for i in part] for part in np.split(tokens, np.cumsum(sizes)[:-1])]


def topic_corpus(seed=0, n_documents=240, n_topics=4, purity=0.6):
    """Give texts and their topics. Word tXwY is of topic X; the others are shared."""
    rng = np.random.default_rng(seed)
    topics = np.arange(n_documents) % n_topics

    def word(topic):
        if rng.random() < purity:
            return f"t{topic}w{rng.integers(30)}"
        return (
            f"t{rng.integers(n_topics)}w{rng.integers(30)}"
            if rng.random() < 0.5
            else f"any{rng.integers(10)}"
        )

    return [
        " ".join(word(t) for _ in range(rng.integers(6, 16))) for t in topics
    ], topics
