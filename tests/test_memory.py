import sys

import pytest

from sklearn_pmi._runtime import memory

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it has no check")


@pytest.mark.parametrize("limited", ["", "job", "job/step"])
@pytest.mark.parametrize(
    ("line", "tree", "name", "no_limit"),
    [
        ("0::/job/step", "", "memory.max", "max"),
        ("4:memory:/job/step", "memory", "memory.limit_in_bytes", str(2**63 - 4096)),
    ],
)
def test_the_limit_of_any_control_group_above_the_process_counts(
    tmp_path, monkeypatch, limited, line, tree, name, no_limit
):
    for group in ("", "job", "job/step", "other"):
        limit = {limited: "1000000", "other": "1000"}.get(group, no_limit)
        (tmp_path / tree / group).mkdir(exist_ok=True)
        (tmp_path / tree / group / name).write_text(f"{limit}\n")
    (tmp_path / "own").write_text(f"3:cpu,cpuacct:/other\n{line}\n")
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    assert memory.memory_budget() == 800_000
