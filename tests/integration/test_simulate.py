"""`millwatch check` and `millwatch simulate`, with the example configs."""
import csv
import json
import subprocess

import pytest

from programs import BIN, PATIENCE, ROOT, free_port, millwatch, millwatch_json, refusal, run

EXAMPLES = ROOT / "config/examples"


def test_the_shipped_config_polls_nothing():
    assert millwatch_json("-c", EXAMPLES / "millwatch.yaml", "check")["links"] == {}


def test_check_prints_the_poll_plan():
    report = millwatch_json("-c", EXAMPLES / "conveyor.yaml", "check")
    assert [request["unit"] for request in report["links"]["gateway"]["requests"]] == [2, 3, 4]
    assert list(report["monitors"]) == [f"cv0{belt}.{name}" for belt in (1, 2, 3)
                                        for name in ("power", "speed", "gearbox", "energy")]
    assert "17 tags in 1 request" in millwatch("-c", EXAMPLES / "press.yaml", "check")


def test_check_refuses_a_plan_past_the_baud_rate_and_a_missing_model_at_once(tmp_path):
    config = tmp_path / "slow.yaml"
    config.write_text("links:\n  bus: {serial: {device: port, baud: 300}, unit_id: 1, period: 100ms}\n"
                      "tags: {a: {holding: 0}}\n"
                      "monitors:\n  m: {target: lab, inputs: [a], models: [gone.json]}\n")
    plan, model = refusal("-c", config, "check").splitlines()
    assert "slow.yaml:2: " in plan and "baud" in plan
    assert "slow.yaml:5: " in model and "gone.json" in model


@pytest.fixture
def served(tmp_path):
    address = f"127.0.0.1:{free_port()}"
    for name in ("press.yaml", "conveyor.yaml"):
        text = (EXAMPLES / name).read_text().replace("127.0.0.1:1502", address)
        (tmp_path / name).write_text(text.replace("timeout: 500ms", "timeout: 20s"))

    def serve(*options):
        process = subprocess.Popen([BIN / "millwatch", "simulate", "--listen", address, *options], text=True,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        processes.append(process)
        assert "simulated" in process.stderr.readline()
        return process

    processes = []
    yield serve
    for process in processes:
        process.terminate()
        assert process.wait(PATIENCE) == 0


def test_the_examples_poll_the_simulator(served, tmp_path):
    served("--glue-loss", "0.5")
    press = millwatch_json("-c", tmp_path / "press.yaml", "probe")["tags"]
    belts = millwatch_json("-c", tmp_path / "conveyor.yaml", "probe")["tags"]
    assert {tag["quality"] for tag in (press | belts).values()} == {"good"}
    assert press["recipe"]["value"] == 104 and 17 < press["thickness"]["value"] < 19
    assert 3 < 5.07 * press["core_glue"]["value"] / press["core_feed"]["value"] < 5
    assert 10 < belts["cv03.power"]["value"] < 70


def test_it_prints_lab_results_while_it_serves(served):
    result = json.loads(served("--speedup", "10000", "--json").stdout.readline())
    assert result["simulated"] and result["product"] == "P2-18" and 0.2 < result["value"] < 0.8


def test_files_repeat_for_a_seed_and_can_be_imported(tmp_path):
    for folder, seed in (("a", 1), ("b", 1), ("c", 2)):
        millwatch("simulate", "--out", tmp_path / folder, "--for", "2d", "--start", "2026-03-01T00:00Z", "--seed", seed,
                  "--freeze", "moisture", "--fault-after", "1d")
    a, b, c = ((tmp_path / folder / "history.csv").read_text() for folder in "abc")
    assert a == b != c
    moisture = [row["moisture"] for row in csv.DictReader(a.splitlines())]
    assert len(moisture) == 2880 and len(set(moisture[:1440])) > 50 and len(set(moisture[1440:])) == 1
    config = tmp_path / "press.yaml"
    config.write_text((EXAMPLES / "press.yaml").read_text())
    millwatch("-c", config, "import", tmp_path / "a/history.csv", "--lab", tmp_path / "a/lab.csv")


def test_the_sheet_of_boards_has_the_results_of_the_plain_one(tmp_path):
    millwatch("simulate", "--out", tmp_path, "--for", "20d", "--belts", 0, "--every", "10min")
    boards, plain = (list(csv.DictReader((tmp_path / name).open())) for name in ("boards.csv", "lab.csv"))
    assert len({board["sample_id"] for board in boards}) == len(boards) > 100
    for board, result in zip(boards, plain):
        assert (board["time"], board["internal_bond_reported"]) == (result["time"], result["reported"])
        specimens = [float(board[f"internal_bond_{k + 1}"]) for k in range(8)]
        assert sum(specimens) / 8 == pytest.approx(float(result["value"]))
    assert [bool(board["swelling_8"]) for board in boards[:90]] == [True, False, False] * 30


def test_the_example_of_five_properties_reads_the_sheet_of_boards(tmp_path):
    millwatch("simulate", "--out", tmp_path, "--for", "3d", "--belts", 0)
    config = tmp_path / "board.yaml"
    config.write_text((EXAMPLES / "board.yaml").read_text())
    monitors = list(millwatch_json("-c", config, "check")["monitors"])
    millwatch("-c", config, "import", tmp_path / "history.csv", "--lab", tmp_path / "boards.csv")
    stored = list(csv.DictReader(millwatch("-c", config, "export", "lab").splitlines()))
    assert len(monitors) == 5 and {row["monitor"] for row in stored if row["sample_id"] == "B00001"} == set(monitors)


def test_energy_is_one_number():
    assert float(millwatch("simulate", "energy", "speed=1.6", "feed=500")) < float(millwatch("simulate", "energy"))
    assert "from 1.4 to 3.6" in refusal("simulate", "energy", "speed=9")


@pytest.mark.parametrize("words", [["--freeze", "colour"], ["--every", "1s"], ["--listen", "127.0.0.1"], ["power"]])
def test_wrong_usage_is_refused(words):
    assert run("simulate", *words).returncode == 2
