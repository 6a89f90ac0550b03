"""`millwatch backup`, and the way back."""
import json
import sqlite3
from contextlib import closing

import pytest

from programs import millwatch, millwatch_json, refusal, run
from running_service import Service


@pytest.fixture
def service(tmp_path):
    """Not yet started, with a little history."""
    service = Service(tmp_path, "tags: {glue: }\nmonitors: {bond: {target: lab, inputs: [glue]}}\n")
    (tmp_path / "history.csv").write_text("time,glue\n2026-01-01T00:00:00Z,1.5\n2026-01-01T00:01:00Z,2.5\n")
    millwatch("-c", service.config, "import", tmp_path / "history.csv")
    return service


@pytest.fixture
def site(service):
    return service.config


def lab_values(config):
    return [result["value"] for result in millwatch_json("-c", config, "lab", "list", "bond")]


def test_a_backup_of_a_running_service_restores_and_keeps_what_it_replaces(service, site, tmp_path):
    with service:
        millwatch("-c", site, "lab", "add", "bond", 0.41, "--at", "-2h")
        backup = millwatch_json("-c", site, "backup", tmp_path)["file"]
        millwatch("-c", site, "lab", "add", "bond", 0.42, "--at", "-1h")
        assert "stop it first" in run("-c", site, "backup", "--restore", backup).stderr
    replaced = millwatch_json("-c", site, "backup", "--restore", backup)["set_aside"]
    with service:
        assert lab_values(site) == [0.41]
    assert "2.5" in millwatch("-c", site, "export", "samples")
    millwatch("-c", site, "backup", "--restore", replaced)
    assert lab_values(site) == [0.41, 0.42]


def test_a_backup_replaces_only_a_backup(site, tmp_path):
    backup, link, text = tmp_path / "file:a b?'.db", tmp_path / "latest", site.read_text()
    millwatch("-c", site, "backup", backup.name, cwd=tmp_path)
    link.symlink_to(backup)
    millwatch("-c", site, "backup", link)
    assert link.is_symlink() and backup.stat().st_size and backup.stat().st_mode & 0o777 == 0o600
    assert "not an earlier backup" in refusal("-c", site, "backup", site)
    assert "the store itself" in refusal("-c", site, "backup", tmp_path / "state/millwatch.db")
    assert "cannot write" in refusal("-c", site, "backup", tmp_path / "nowhere/backup.db")
    assert site.read_text() == text and not list(tmp_path.glob("*.part"))


def test_a_bad_backup_leaves_the_store_alone(site, tmp_path):
    store, cut, empty = tmp_path / "state/millwatch.db", tmp_path / "cut.db", tmp_path / "empty.db"
    before = store.read_bytes()
    cut.write_bytes(before[:20000])
    empty.touch()
    for bad in (site, cut, empty):
        assert f"{bad.name} is not a usable backup" in refusal("-c", site, "backup", "--restore", bad)
    for bad in (tmp_path / "missing.db", store):
        assert bad.name in refusal("-c", site, "backup", "--restore", bad)
    assert store.read_bytes() == before and not list(store.parent.glob("*replaced*"))


def test_a_damaged_block_is_reported_and_the_rest_is_copied(site, tmp_path):
    with closing(sqlite3.connect(tmp_path / "state/millwatch.db", isolation_level=None)) as store:
        store.execute("UPDATE imported SET samples = substr(samples, 2)")
    done = run("-c", site, "backup", tmp_path / "backup.db", "--json")
    assert done.returncode == 1 and json.loads(done.stdout)["damaged_blocks"] == 1
    assert (tmp_path / "backup.db").exists()
