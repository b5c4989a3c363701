"""Nothing that is cached outlives the code or the data that made it."""

import shutil

import pytest
from support import stream, workspace

import groundswell as gs
from groundswell.store import cache


def test_a_package_that_does_not_exist_is_an_error():
    with pytest.raises(LookupError, match="moved"):
        cache.code_version("text", "moved")


@pytest.mark.parametrize(
    ("changed", "recomputed"),
    [
        ("text/tokens.py", {"counts-day", "index", "plans", "terms-default", "written"}),
        ("places/names.data", {"counts-day", "index", "plans", "terms-default", "written"}),
        ("detect/alerts.py", {"terms-default", "written"}),
        ("errors.txt", {"written"}),
    ],
)
def test_an_upgrade_recomputes_what_it_affects(tmp_path, monkeypatch, request, changed, recomputed):
    def entries():
        return {(path.parent.name, path.name) for path in tmp_path.glob("w/store/derived/*/*")}

    workspace(tmp_path / "w", stream(days=16, per_day=10, events=())).run()
    before = entries()
    upgraded = shutil.copytree(cache.PACKAGE, tmp_path / "upgraded", ignore=shutil.ignore_patterns("__pycache__"))
    with (upgraded / changed).open("ab") as file:
        file.write(b"\n")
    monkeypatch.setattr(cache, "PACKAGE", upgraded)
    cache.code_version.cache_clear()
    request.addfinalizer(cache.code_version.cache_clear)
    gs.Workspace(tmp_path / "w").run()
    assert {kind for kind, _ in entries() - before} == recomputed
