"""Made-up corpora, each of which only one step of the method can solve."""

import numpy as np
from sklearn.linear_model import LogisticRegression

LETTERS = np.array(list("abcdefghijklmnopqrstuvwxyz"))


def random_words(rng, *shape, length=7):
    """Give words whose spelling says nothing."""
    letters = rng.choice(LETTERS, (int(np.prod(shape)), length))
    return np.array(["".join(word) for word in letters], object).reshape(shape)


def sentences(rng, n, n_words=2000, length=8):
    return [" ".join(x) for x in rng.choice(random_words(rng, n_words), (n, length))]


def topics(rng, n_documents, n_topics=4, n_words=60, length=6):
    """Give each topic's words, and texts of one topic each, with their topics."""
    words, labels = (
        random_words(rng, n_topics, n_words),
        np.arange(n_documents) % n_topics,
    )
    return words, [" ".join(rng.choice(words[t], length)) for t in labels], labels


def categories(rng, n_rows, names, classes=False):
    """Give a column, a noisy target, and the true mean of each name."""
    means, rows = rng.standard_normal(len(names)), rng.integers(len(names), size=n_rows)
    if classes:
        means = 1 / (1 + np.exp(-means))
        return np.array(names, object)[rows], rng.random(n_rows) < means[rows], means
    return (
        np.array(names, object)[rows],
        means[rows] + rng.standard_normal(n_rows),
        means,
    )


def recognised(rows, labels):
    """Learn the labels from every other row, and give the accuracy on the rest."""
    order = np.random.default_rng(0).permutation(len(rows))
    train, test = order[::2], order[1::2]
    model = LogisticRegression(max_iter=300).fit(4 * rows[train], labels[train])
    return model.score(4 * rows[test], labels[test])
