import errno
import os

import pytest

from sklearn_pmi._io.files import all_or_nothing, writing

OLD = {"a": b"old", "c": b"old"}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def write_three(folder, error=None):
    with all_or_nothing():
        for name in "abc":
            with writing(folder / name) as file:
                file.write(b"new")
                if error and name == "c":
                    raise error


@pytest.fixture
def folder(tmp_path):
    for name, content in OLD.items():
        (tmp_path / name).write_bytes(content)
    return tmp_path


def test_several_files_are_replaced_together(folder):
    write_three(folder)
    assert contents(folder) == dict.fromkeys("abc", b"new")


def test_a_full_disk_replaces_no_file_and_names_the_one_that_failed(folder):
    with pytest.raises(OSError, match="No space") as caught:
        write_three(folder, OSError(errno.ENOSPC, "No space left on device"))
    assert caught.value.filename == str(folder / "c")
    assert contents(folder) == OLD


@pytest.mark.parametrize("step", range(5))
def test_an_interrupt_after_any_rename_brings_the_old_files_back(
    folder, monkeypatch, step
):
    replace, steps = os.replace, iter(range(99))

    def interrupted(source, target):
        replace(source, target)
        if next(steps) == step:
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_three(folder)
    assert contents(folder) == OLD
