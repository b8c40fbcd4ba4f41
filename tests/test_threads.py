import multiprocessing
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest
import reference
from numpy.testing import assert_array_equal
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_info, threadpool_limits

import sklearn_pmi
from sklearn_pmi import CooccurrenceVectorizer, PMISVDEmbedder, TargetPMIVectorizer
from sklearn_pmi._runtime import blas
from sklearn_pmi._runtime.caching import cached_property
from sklearn_pmi._runtime.threads import Workers


@pytest.fixture(scope="module")
def large():
    """A corpus on which each stage has several pieces of work."""
    return list(map(" ".join, reference.random_corpus(0, 4000, 9000, 300)))


def fit(texts, n_jobs=None, **params):
    vectorizer = CooccurrenceVectorizer(n_jobs=n_jobs, **params)
    model = make_pipeline(vectorizer, PMISVDEmbedder(20, n_jobs=n_jobs, **params))
    return (
        model.fit_transform(texts),
        model[1].components_,
        vectorizer.cooccurrence_.data,
    )


def test_results_are_bit_identical_for_any_number_of_threads(large, monkeypatch):
    monkeypatch.setattr("sklearn_pmi._text.tokenize._CHUNK_SIZE", 2**20)
    monkeypatch.setattr("sklearn_pmi._word_vectors.subwords._MEANINGLESS", -1)
    with threadpool_limits(1):
        expected = fit(large, 1)
    for n_jobs in (2, 5):
        for found, wanted in zip(fit(large, n_jobs), expected, strict=True):
            assert_array_equal(found, wanted)


def n_threads():
    return Workers().n_threads


def test_the_default_follows_the_limit_on_blas():
    if not blas_threads():
        pytest.skip("threadpoolctl cannot limit this BLAS, such as Apple's Accelerate")
    with threadpool_limits(1):
        assert n_threads() == 1


def test_the_default_shares_the_cores_among_joblibs_workers():
    cores = joblib.cpu_count()
    inside = joblib.Parallel(2)(joblib.delayed(n_threads)() for _ in range(2))
    assert sum(inside) <= max(cores, 2)
    assert Workers(-1).n_threads == cores


def test_a_fit_leaves_no_thread_and_no_limit_behind(texts, small_pieces):
    before = threadpool_info(), set(threading.enumerate())
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(fit, [texts] * 3, [2] * 3))
    assert threadpool_info() == before[0]
    assert set(threading.enumerate()) <= before[1]


def test_work_within_a_piece_starts_no_further_threads():
    def piece(_):
        inner = set(Workers(2).map(lambda _: threading.get_ident(), range(5)))
        return inner == {threading.get_ident()} != {threading.main_thread().ident}

    assert all(Workers(2).map(piece, range(4)))


def test_the_calls_of_a_fit_share_their_threads():
    workers, threads = Workers(2), set()
    with workers.serial_blas():
        for _ in range(5):
            threads.update(workers.map(lambda _: threading.current_thread(), range(4)))
    assert len(threads) <= 2
    assert not any(thread.is_alive() for thread in threads)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_work_that_is_started_early_runs_beside_the_caller_if_it_may(n_jobs):
    workers = Workers(n_jobs)
    with workers.serial_blas():
        thread = workers.start(threading.current_thread)()
    assert (thread is threading.current_thread()) == (n_jobs == 1)
    assert thread.is_alive() == (n_jobs == 1)


def test_a_cached_property_makes_no_thread_wait_for_another():
    both_inside = threading.Barrier(2, timeout=10)

    class Holder:
        @cached_property
        def value(self):
            return [both_inside.wait()]

    holder = Holder()
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: holder.value, range(2))
    assert first is second is holder.value


def test_an_interrupt_cancels_the_pieces_that_wait():
    done = []

    def work(piece):
        if piece == 3:
            raise KeyboardInterrupt
        done.append(piece)

    with pytest.raises(KeyboardInterrupt):
        Workers(2).run(work, range(1000))
    assert len(done) < 10


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_fit_after_its_parent(texts, small_pieces):
    expected = fit(texts, 2)[0]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(fit, (texts, 2)).get(60)[0], expected)


def test_transform_from_several_threads(model, texts):
    expected = model.fit_transform(texts)
    with ThreadPoolExecutor(4) as pool:
        rows = list(pool.map(lambda text: model.transform([text])[0], texts))
    assert_array_equal(rows, expected)


@pytest.mark.parametrize("pooling", ["auto", "mean", "sif", "max"])
def test_a_memory_mapped_model_and_input_work(model, texts, tmp_path, pooling):
    expected = model.set_params(pmisvdembedder__pooling=pooling).fit_transform(texts)
    joblib.dump((model, model[0].transform(texts), np.array(texts)), tmp_path / "all")
    mapped, X, array = joblib.load(tmp_path / "all", mmap_mode="r")
    assert_array_equal(mapped.transform(array), expected)
    assert_array_equal(model[1].fit_transform(X), expected)


def test_only_verbose_shows_progress(capsys):
    texts = reference.random_corpus(0, 300, 500)
    fit(texts)
    assert capsys.readouterr() == ("", "")
    fit(texts, verbose=True)
    shown = capsys.readouterr().err
    assert all(
        s in shown for s in ("Tokenising", "Counting", "Weighting", "Factorising")
    )


def test_the_import_leaves_the_extras_alone(tmp_path):
    code = "import sys, sklearn_pmi; print(*sys.modules)"
    out = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=tmp_path)
    assert not {"matplotlib", "dask", "tqdm", "gensim"}.intersection(out.split())


def test_an_unbuilt_checkout_says_what_to_do(tmp_path):
    package, ignore = (
        Path(sklearn_pmi.__file__).parent,
        shutil.ignore_patterns("*.so", "*.pyd"),
    )
    shutil.copytree(package, tmp_path / "sklearn_pmi", ignore=ignore)
    command = [sys.executable, "-S", "-c", "import sklearn_pmi"]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert "pip install -e ." in result.stderr


def blas_threads(_=None):
    found = {x["num_threads"] for x in threadpool_info() if x["user_api"] == "blas"}
    return found - {None}


def test_the_limit_on_blas_reaches_our_threads_whoever_set_the_last_one():
    def limits_in_a_fit():
        with Workers(2).serial_blas():
            return blas_threads().union(*Workers(2).map(blas_threads, range(4)))

    with threadpool_limits(2), ThreadPoolExecutor(1) as pool:
        before = blas_threads()
        assert limits_in_a_fit() | pool.submit(limits_in_a_fit).result() <= {1}
        assert blas_threads() == before


def test_a_short_fit_does_not_wait_for_a_long_one(texts):
    with ThreadPoolExecutor(1) as pool, Workers().serial_blas():
        assert pool.submit(fit, texts).result(60)[0].any()


def test_with_no_blas_found_the_default_follows_the_environment(monkeypatch):
    monkeypatch.setattr(blas._limits(), "libraries", [])
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert n_threads() == 1


def test_one_step_results_are_bit_identical_for_any_number_of_threads(
    large, monkeypatch
):
    monkeypatch.setattr("sklearn_pmi._text.tokenize._CHUNK_SIZE", 2**19)
    X, y = large[:2500], np.arange(2500) % 7

    def rows(n_jobs):
        vectorizer = TargetPMIVectorizer(20, n_jobs=n_jobs)
        return [vectorizer.fit_transform(X, y), vectorizer.transform(large[2500:])]

    with threadpool_limits(1):
        expected = np.vstack(rows(1))
    with threadpool_limits(2):
        assert_array_equal(np.vstack(rows(3)), expected)
