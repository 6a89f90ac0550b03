"""`millwatch backup`, the way back, and a store that loses something."""
import json
import shutil
import sqlite3
from contextlib import closing

import openpyxl
import pytest

from programs import PATIENCE, eventually, millwatch, millwatch_json, refusal, run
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


@pytest.mark.parametrize("words", [("export", "samples", "--out"), ("models", "export", "bond", "--out"),
                                   ("quality", "--report"), ("report", "--from", "2026-01-01", "--report"),
                                   ("board", "--at", "2026-01-01T00:01Z", "--report")])
def test_no_output_replaces_the_store_or_the_config(service, site, words):
    for path in (site, service.state / "millwatch.db"):
        assert "would overwrite" in refusal("-c", site, *words, path)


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


def damage(service):
    with closing(sqlite3.connect(service.state / "millwatch.db", isolation_level=None)) as store:
        store.execute("UPDATE imported SET samples = substr(samples, 2)")


def test_a_damaged_copy_goes_beside_the_last_good_one(service, site, tmp_path):
    backup = tmp_path / "backup.db"
    millwatch("-c", site, "backup", backup)
    good = backup.read_bytes()
    damage(service)
    done = run("-c", site, "backup", backup, "--json")
    assert done.returncode == 1 and json.loads(done.stdout)["damaged_blocks"] == 1
    assert backup.read_bytes() == good and (tmp_path / "backup.db.damaged").exists()


def test_damage_raises_an_alert_spares_other_results_and_is_repaired_by_an_import(service, site, tmp_path):
    damage(service)
    (tmp_path / "later.csv").write_text("time,glue\n2026-03-01T00:00:00Z,1.5\n2026-03-01T00:01:00Z,2.5\n")
    service.command("import", tmp_path / "later.csv")
    with service:
        for at in ("2026-01-01T00:01:00Z", "2026-03-01T00:01:00Z"):
            service.command("lab", "add", "bond", 0.4, "--at", at)
        assert "damaged" in eventually(lambda: service.standing("system"))[0]["message"]
        eventually(lambda: service.monitor("bond")["results"]["usable"] == 1)
        assert service.json("import", tmp_path / "history.csv")["samples"]["damaged_blocks_replaced"] == 1
        eventually(lambda: service.monitor("bond")["results"]["usable"] == 2)
    millwatch("-c", site, "backup", tmp_path)


def test_a_replay_tells_of_the_damage_that_it_leaves_out(service, tmp_path):
    assert "damaged" not in service.run("replay").stderr
    damage(service)
    (tmp_path / "later.csv").write_text("time,glue\n2026-01-03T00:00:00Z,1.5\n2026-01-03T00:01:00Z,2.5\n")
    service.command("import", tmp_path / "later.csv")
    done = service.run("replay", "--start", "2026-01-01T00:00:00Z")
    assert done.returncode == 0 and "are damaged, and were left out" in done.stderr


def test_a_killed_backups_draft_is_cleared_away(site, tmp_path):
    (tmp_path / "millwatch-2026-01-01-000000.db.0badcafe.part").write_text("half")
    millwatch("-c", site, "backup", tmp_path)
    assert not list(tmp_path.glob("*.part*"))


def test_a_backup_moves_a_site_to_a_new_pc(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    (old / "state/publish").mkdir(parents=True)
    files = {"site.yaml": "state_dir: state\ntag_lists: [tags.csv]\nweb: {users_file: secret/users}\n"
                          "monitors: {bond: {target: lab, inputs: [glue]}}\n",
             "tags.csv": "name\nglue\n", "secret/users": "anna:a-hash\n", "state/publish/hmi-slots.json": '{"bond": 3}'}
    for name, text in {**files, "history.csv": "time,glue\n2026-01-01T00:00:00Z,1.5\n"}.items():
        (old / name).parent.mkdir(exist_ok=True)
        (old / name).write_text(text)
    (old / "secret/users").chmod(0o640)
    millwatch("-c", "site.yaml", "import", "history.csv", cwd=old)
    millwatch("-c", "site.yaml", "backup", tmp_path / "site.db", cwd=old)
    shutil.rmtree(old)
    new.mkdir()
    (new / "site.yaml").write_text("state_dir: state\n")
    assert "site.yaml differs" in run("-c", new / "site.yaml", "backup", "--restore", tmp_path / "site.db").stderr
    millwatch("-c", new / "site.yaml", "backup", "--restore", tmp_path / "site.db", "--all")
    assert {name: (new / name).read_text() for name in files} == files
    assert (new / "secret/users").stat().st_mode & 0o777 == 0o640 and (new / "site.yaml.replaced-1").exists()
    assert "1.5" in millwatch("-c", new / "site.yaml", "export", "samples")
    with closing(sqlite3.connect(new / "state/millwatch.db")) as store:
        assert not store.execute("SELECT 1 FROM sqlite_schema WHERE name = 'files'").fetchall()


def test_the_dashboards_users_move_too_when_the_config_names_no_file_for_them(service, site, tmp_path):
    millwatch("-c", site, "web", "user", "anna", input="a long password\n")
    users = (service.state / "web-users").read_text()
    millwatch("-c", site, "backup", tmp_path / "site.db")
    shutil.rmtree(service.state)
    millwatch("-c", site, "backup", "--restore", tmp_path / "site.db")
    assert (service.state / "web-users").read_text() == users


@pytest.mark.parametrize("harm", [lambda store: store.write_bytes(b""), lambda store: store.unlink()])
def test_a_store_that_is_emptied_or_gone_is_refused(service, site, tmp_path, harm):
    millwatch("-c", site, "backup", tmp_path / "backup.db")
    harm(service.state / "millwatch.db")
    service.launch()
    assert service.process.wait(PATIENCE) == 2 and "is empty or gone" in service.log()
    assert "is empty or gone" in refusal("-c", site, "lab", "list")
    millwatch("-c", site, "backup", "--restore", tmp_path / "backup.db")
    with service:
        assert not service.standing("system")


def test_a_flipped_bit_in_the_log_stands_as_an_alert_until_it_is_accepted(service, site, tmp_path):
    with service:
        service.command("lab", "add", "bond", 0.41, "--at", "-2h")
        service.kill()
    log = service.state / "millwatch.db-wal"
    content = bytearray(log.read_bytes())
    content[100] ^= 1
    log.write_bytes(content)
    for _ in range(2):
        with service:
            assert "with 1 lab entries" in eventually(lambda: service.standing("system"))[0]["message"]
    assert run("-c", site, "backup", tmp_path / "backup.db").returncode == 1
    millwatch("-c", site, "settle", "--loss")
    millwatch("-c", site, "backup", tmp_path / "backup.db")


def test_a_store_that_was_begun_afresh_does_not_replace_the_backup(service, site, tmp_path):
    backup = tmp_path / "nightly.db"
    millwatch("-c", site, "backup", backup)
    good = backup.read_bytes()
    shutil.rmtree(service.state)
    with service:
        done = run("-c", site, "backup", backup)
    assert done.returncode == 1 and "a record that this store lacks" in done.stderr
    assert backup.read_bytes() == good and (tmp_path / "nightly.db.other").exists()
    millwatch("-c", site, "backup", "--restore", backup)
    millwatch("-c", site, "backup", backup)


def test_a_restored_store_never_has_a_journal_that_only_a_writer_could_roll_back(service, site, tmp_path):
    millwatch("-c", site, "backup", tmp_path / "nightly.db")
    journal = service.state / "millwatch.db-journal"
    journal.symlink_to(tmp_path / "nowhere/journal")
    (service.state / "millwatch.db").rename(tmp_path / "old.db")
    millwatch("-c", site, "backup", "--restore", tmp_path / "nightly.db")
    assert not journal.is_symlink() and "2.5" in millwatch("-c", site, "export", "samples")


def test_a_workbook_that_the_config_names_by_its_sheets_moves_too(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    old.mkdir()
    book = openpyxl.Workbook()
    for title, rows in {"Tags": [["name", "units"], ["glue", "L/min"], ["recipe", ""]],
                        "Spec": [["product", "IB min"], ["P2", 0.35]]}.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(old / "mill.xlsx")
    (old / "site.yaml").write_text("""state_dir: state
tag_lists: ["mill.xlsx#Tags"]
lines:
  press: {product: {tag: recipe}, products: {P2: {codes: 2}}, inputs: [glue], properties: {IB: {}},
          specification: "mill.xlsx#Spec"}
""")
    (old / "history.csv").write_text("time,glue\n2026-01-01T00:00:00Z,1.5\n")
    millwatch("-c", "site.yaml", "import", "history.csv", cwd=old)
    assert millwatch_json("-c", old / "site.yaml", "backup", tmp_path / "site.db")["left_out"] == []
    shutil.rmtree(old)
    millwatch("-c", new / "site.yaml", "backup", "--restore", tmp_path / "site.db", "--all")
    assert "is right" in millwatch("-c", new / "site.yaml", "check")
