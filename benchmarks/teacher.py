"""What distill gains from a sentence transformer, beside that teacher and WordLlama."""

import pickle
import zlib
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from common import parse_arguments, print_header, print_row
from encoders import word_llama
from measure import seconds
from sklearn.cluster import KMeans
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import normalized_mutual_info_score
from tasks import read_split, read_table, with_typos

from sklearn_pmi import PMIClassifier, PMIVectorizer

SETS = ["tweet_emotion", "banking77", "ag_news"]
ENGLISH, MULTILINGUAL = "all-MiniLM-L6-v2", "paraphrase-multilingual-MiniLM-L12-v2"
TITLES = ["Ten labels a class", "500 labels", "All labels"]


@cache
def transformer(name: str) -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(f"sentence-transformers/{name}")


def teacher_of(options: Any, name: str = ENGLISH) -> Callable[[list[str]], Any]:
    """Give a teacher whose rows are kept on disk."""

    def encode(texts: list[str]) -> Any:
        path = options.cache / f"{name}-{zlib.crc32(repr(texts).encode()):x}.npy"
        if not path.exists():
            np.save(path, transformer(name).encode(texts, normalize_embeddings=True))
        return np.load(path)

    return encode


def draws(labels: Any) -> list[list[Any]]:
    """Give the rows that have labels, for each of TITLES."""
    classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    tens = [
        np.concatenate([rng.permutation(rows)[:10] for rows in classes])
        for rng in map(np.random.default_rng, range(3))
    ]
    every = np.random.default_rng(0).permutation(len(labels))
    return [tens, [every[:500]], [every]]


def accuracies(encode: Any, task: Any, model: Any = None) -> list[float]:
    train, labels, test, truth = task
    X, X_test = np.asarray(encode(train)), encode(test)
    model = model or LogisticRegression(C=16, max_iter=100)
    return [
        float(np.mean([model.fit(X[i], labels[i]).score(X_test, truth) for i in rows]))
        for rows in draws(labels)
    ]


def compare(task: Any, teacher: Any) -> dict[str, list[float]]:
    plain = PMIVectorizer().fit(task[0])
    taught = plain.distill(task[0], teacher(task[0]))
    classifier = PMIClassifier(pretrained=FrozenEstimator(taught))
    return {
        "`PMIVectorizer`": accuracies(plain.transform, task),
        "After `distill`": accuracies(taught.transform, task),
        "`PMIClassifier` on that": accuracies(
            lambda texts: np.array(texts, object), task, classifier
        ),
        "The teacher": accuracies(teacher, task),
    }


def english(options: Any) -> None:
    tasks = [read_split(options.data, name) for name in SETS]
    found = [
        compare(task, teacher_of(options))
        | {"WordLlama": accuracies(lambda x: word_llama()(x, norm=True), task)}
        for task in tasks
    ]
    print_header("", *TITLES)
    for name in found[0]:
        print_row(name, *np.mean([scores[name] for scores in found], axis=0))


def german(options: Any) -> None:
    task = read_split(options.data, "de_10kgnad")
    print_header("German", *TITLES)
    for name, scores in compare(task, teacher_of(options, MULTILINGUAL)).items():
        print_row(name, *scores)


def growth(options: Any) -> None:
    """Teach more and more of banking77, and then teach it noise."""
    task = train, *_ = read_split(options.data, "banking77")
    plain, rows = PMIVectorizer(), teacher_of(options)(train)
    fit = min(seconds(plain.fit, train) for _ in range(3))
    rng, order = np.random.default_rng(0), draws(task[1])[2][0]
    lessons = [(f"{n:,}", order[:n], rows) for n in (200, 500, 2000, 5000, 10_000)]
    lessons += [("10,000, of noise", order[:10_000], rng.standard_normal(rows.shape))]
    print_header("Taught texts", *TITLES, "Time, in fits")
    print_row("None", *accuracies(plain.transform, task), "")
    for name, used, teacher in lessons:
        lesson = [train[i] for i in used], teacher[used]
        cost = min(seconds(plain.distill, *lesson) for _ in range(3)) / fit
        scores = accuracies(plain.distill(*lesson).transform, task)
        print_row(name, *scores, f"{cost:.1f}")


def side_effects(options: Any) -> None:
    teacher = teacher_of(options)
    train, labels, test, truth = read_split(options.data, "banking77")
    taught = PMIVectorizer().fit(train).distill(train, teacher(train))
    model = LogisticRegression(C=16, max_iter=100).fit(taught.transform(train), labels)
    typos = model.score(taught.transform(with_typos(test)), truth)
    table = read_table(options.data, "stackoverflow")
    texts = list(table.text)
    rows = PMIVectorizer().fit(texts).distill(texts, teacher(texts)).transform(texts)
    found = [KMeans(20, n_init=1, random_state=i).fit_predict(rows) for i in range(3)]
    clusters = np.mean([normalized_mutual_info_score(table.label, x) for x in found])
    print_header("", "banking77 with typos", "Clusters of questions")
    print_row("After `distill`", typos, float(clusters))


def costs(options: Any) -> None:
    train, _, test, _ = read_split(options.data, "banking77")
    taught = PMIVectorizer().fit(train).distill(train, teacher_of(options)(train))
    teacher, llama = transformer(ENGLISH), word_llama()
    print_header("", "Texts a second", "Megabytes")
    for name, encode, size in [
        ("After `distill`", taught.transform, len(pickle.dumps(taught))),
        ("The teacher", teacher.encode, sum(x.nbytes for x in teacher.parameters())),
        ("WordLlama", llama, llama.__self__.embedding.nbytes),
    ]:
        rate = len(test) / min(seconds(encode, test) for _ in range(2))
        print_row(name, f"{rate:,.0f}", f"{size / 1e6:.1f}")


PARTS = {f.__name__: f for f in (english, german, growth, side_effects, costs)}

if __name__ == "__main__":
    arguments = parse_arguments(__doc__, PARTS)
    for part in arguments.only:
        PARTS[part](arguments)
