"""Register maps with holes, limits and values that mean something else, through probe and the service."""
import json
import math
from datetime import datetime

from modbus_devices import NetworkDevice, registers_of
from modbus_probing import APART, PATIENT, Watch, all_good, link_reason, probe, qualities, word_tags, write_config
from programs import eventually, free_port, refusal, run
from running_service import Service
from side_by_side import SideBySide

scenario = SideBySide()


@scenario()
def gaps_are_bridged_only_on_request(folder, cleanup):
    tags = word_tags({0: 0, 1: 1, 5: 5})
    for settings, spans in (("", [(0, 2), (5, 1)]), (", max_gap: 3", [(0, 6)])):
        device = NetworkDevice({address: address for address in range(6)})
        assert all_good(probe(folder, device.link, tags, PATIENT + settings)[0])
        assert [(asked.address, asked.count) for asked in device.asked] == spans


@scenario()
def a_refused_gap_is_split_once(folder, cleanup):
    memory = {0: 7, 1: 8, 4: 9, 5: 10}
    device = NetworkDevice(memory)
    assert all(map(all_good, probe(folder, device.link, word_tags(memory), PATIENT + ", max_gap: 9", 5)))
    assert len(device.asked) == 1 + 2 * 5


@scenario()
def a_refused_address_is_named_isolated_and_taken_back(folder, cleanup):
    memory = {address: 500 + address for address in range(100)}
    device = NetworkDevice({address: word for address, word in memory.items() if address != 37})
    watch = Watch(folder, cleanup, device.link, word_tags(memory), PATIENT + ", max_backoff: 200ms")
    for _ in range(4):
        cycle = watch.until(lambda cycle: True)
        assert [name for name, sample in cycle["tags"].items() if sample["quality"] != "good"] == ["u1a37"]
    assert cycle["links"]["plc"]["refused_tags"] == ["u1a37"] and "no such address" in cycle["tags"]["u1a37"]["reason"]
    assert {(asked.address, asked.count) for asked in device.asked[-4:]} <= {(0, 37), (37, 1), (38, 62)}
    device.memory = memory
    watch.until(lambda cycle: all_good(cycle) and device.asked[-1].count == 100)


@scenario(["configured", "discovered"])
def requests_end_between_values_within_the_devices_limit(folder, cleanup, how):
    device = NetworkDevice(dict(enumerate(registers_of("40f", *range(40)))))
    device.longest_read = 15
    tags = {f"f{k}": (f"unit_id: 1, holding: {2 * k}, type: float32", k) for k in range(40)}
    settings = PATIENT + (", max_registers: 15" if how == "configured" else "")
    assert all(map(all_good, probe(folder, device.link, tags, settings, 3)))
    assert all(asked.address % 2 == 0 and asked.count % 2 == 0 for asked in device.asked)
    assert sum(asked.count > 15 for asked in device.asked) == (0 if how == "configured" else 7)


@scenario()
def probe_points_at_a_manuals_numbering_and_a_float_of_the_wrong_bytes(folder, cleanup):
    device = NetworkDevice(dict(enumerate([0x4211, 0x0B6D, 0x41B2, 0, 0, 0])))
    tags = {"right": ("holding: 0, type: float32, scale: 1e-15", ...), "zero": ("holding: 4, type: float32", 0),
            "one_off": ("holding: 1, type: float32, offset: 5, valid: [0, 200]", ...),
            "from_manual": ("holding: 40001", ...)}
    cycle = probe(folder, device.link, tags, PATIENT + ", unit_id: 1")[0]
    reasons = {name: sample["reason"] for name, sample in cycle["tags"].items()}
    assert reasons["right"] is None and reasons["zero"] is None
    assert "one off" in reasons["one_off"] and "modicon: 40001" in reasons["from_manual"]


@scenario()
def a_busy_device_is_not_a_dead_one(folder, cleanup):
    device = NetworkDevice({0: 1, 1: 2})
    device.spoil = lambda asked, reply: device.exception(asked, reply, 6) if asked.number == 0 else reply
    first, second = probe(folder, device.link, word_tags(device.memory), count=2)
    assert qualities(first) == {"refused"} and first["links"]["plc"]["up"] and all_good(second)
    assert len(device.asked) == 2


@scenario()
def each_notation_reaches_its_own_wire_address(folder, cleanup):
    device = NetworkDevice({0: 5, 1: 6, 40001: 7})
    tags = {"modicon": ("unit_id: 1, modicon: 40001, type: uint16", 5),
            "one": ("unit_id: 1, input: 1, type: uint16", 6), "wire": ("unit_id: 1, holding: 40001, type: uint16", 7)}
    cycle = probe(folder, device.link, tags)[0]
    assert all_good(cycle) and [sample["address"] for sample in cycle["tags"].values()] == [0, 1, 40001]
    padded = {"padded": ("unit_id: 1, holding: 0012, type: uint16", 0)}
    assert "site.yaml:5" in refusal("-c", write_config(folder, device.link, padded, PATIENT), "probe")


@scenario()
def no_value_codes_are_never_numbers(folder, cleanup):
    device = NetworkDevice(dict(enumerate([0x8000, 0xFFFF, *registers_of("2f", math.nan, math.inf), 0])))
    keys = ["holding: 0, type: int16, scale: 0.1, invalid: [0x8000]", "holding: 1, type: int16, invalid: [-1]",
            "holding: 2, type: float32", "holding: 4, type: float32", "holding: 6, type: uint16, valid: [4, 20]"]
    cycle = probe(folder, device.link, {f"t{k}": ("unit_id: 1, " + key, None) for k, key in enumerate(keys)})[0]
    assert [sample["quality"] for sample in cycle["tags"].values()] == ["invalid"] * 4 + ["out_of_range"]


@scenario()
def a_stopped_program_makes_all_tags_stale(folder, cleanup):
    device = NetworkDevice({0: 0, 1: 42})

    def beat(asked, reply):
        device.memory[0] ^= 1
        return reply

    answer, device.spoil = device.spoil, beat
    tags = word_tags({0: ..., 1: 42})
    watch = Watch(folder, cleanup, device.link, tags, PATIENT + ", heartbeat: u1a0, heartbeat_timeout: 200ms")
    watch.until(all_good, times=8)
    device.spoil = answer
    assert qualities(watch.until(lambda cycle: "heartbeat u1a0" in link_reason(cycle))) == {"stale"}
    device.spoil = beat
    watch.until(all_good)


@scenario()
def people_see_words_causes_orders_and_neighbours(folder, cleanup):
    high, low = registers_of("f", 1234.567)
    device = NetworkDevice({11: low, 12: high, 10: 0})
    tags = {"flow": ("unit_id: 1, holding: 10, type: float32, units: L/min", 0), **word_tags({50: 0, 60: 0})}
    config = write_config(folder, device.link, tags, PATIENT)
    everything, one = run("-c", config, "probe"), run("-c", config, "probe", "flow")
    assert everything.returncode == 1 and "2 of 3 tags" in everything.stderr
    assert f"0000 {low:04X}" in everything.stdout and "u1a50 and 1 more: exception 2" in everything.stdout
    rows = {words[0]: words for words in map(str.split, one.stdout.splitlines()) if words}
    assert one.returncode == 0 and "u1a50" not in one.stdout
    assert rows["11"][4] == "1234.567" and rows["Address"][4] == "CDAB" and "exception" in rows["9"]
    assert "no tag is called 'flo'" in refusal("-c", config, "probe", "flo")
    assert "no tag is on a link" in refusal("-c", config, "probe", "--link", "bus")
    closed = probe(folder, f'tcp: "127.0.0.1:{free_port()}"', tags)[0]
    assert "the connection was refused" in closed["tags"]["flow"]["reason"]


@scenario()
def probe_works_out_formulas(folder, cleanup):
    device = NetworkDevice({0: 6, 1: 4, 2: 0})
    keys = {"a": "holding: 0", "b": "holding: 1", "zero": "holding: 2", "ratio": "expr: a / b, units: '%'",
            "twice": "expr: 2 * ratio", "idle": "expr: a / zero, when: zero > 0", "wild": "expr: a / zero",
            "high": "expr: a, valid: [0, 5]", "heir": "expr: wild + 1", "flow": "rate: {of: a, per: 1s}",
            "of_flow": "expr: 2 * flow"}
    tags = {name: (text, ...) for name, text in keys.items()}
    config = write_config(folder, device.link, tags, PATIENT + ", unit_id: 1")
    device.spoil = lambda asked, reply: device.memory.update({1: 3}) or reply
    everything = run("-c", config, "probe", "--json", "--count", 2)
    first, second = (json.loads(line)["tags"] for line in everything.stdout.splitlines())
    assert list(first) == list(keys) and everything.returncode == 1 and "3 of 11 tags" in everything.stderr
    assert [cycle["twice"]["value"] for cycle in (first, second)] == [3, 4]
    for name, quality, cause in (("idle", "missing", "when is false"), ("wild", "invalid", "division by zero"),
                                 ("high", "out_of_range", "valid range"), ("heir", "invalid", "no good value"),
                                 ("flow", "missing", "--count 503"), ("of_flow", "missing", "no good value")):
        assert first[name]["quality"] == quality and cause in first[name]["reason"] and first[name]["value"] is None
    named = run("-c", config, "probe", "ratio", "idle")
    rows = [line.split() for line in named.stdout.splitlines()]
    assert named.returncode == 0 and ["ratio", "expr", "2", "%", "good"] in rows and "twice" not in named.stdout


@scenario()
def probe_gives_a_rate_by_the_times_of_its_own_link(folder, cleanup):
    device, other = NetworkDevice({0: 1000}), NetworkDevice({0: 0})
    device.spoil = lambda asked, reply: device.memory.update({0: device.memory[0] + 7}) or reply
    (folder / "site.yaml").write_text(f"""
        links: {{fast: {{{device.link}, unit_id: 1, period: 50ms, timeout: 20s}},
                 slow: {{{other.link}, unit_id: 1, period: 300ms, timeout: 20s}}}}
        tags: {{total: {{link: fast, holding: 0}}, other: {{link: slow, holding: 0}}, tonnes: {{expr: total / 10}},
                flow: {{rate: {{of: tonnes, per: 1s, over: 50ms}}}}, twice: {{expr: 2 * flow}}}}""")

    def rates_of_distinct_polls():
        """A late poll may share its millisecond with the next, and polls that are all late give no rate."""
        cycles = [json.loads(line)["tags"]
                  for line in run("-c", folder / "site.yaml", "probe", "--json", "--count", 8).stdout.splitlines()]
        times = [datetime.fromisoformat(cycle["total"]["time"]).timestamp() for cycle in cycles]
        known = [cycle["twice"]["value"] for cycle in cycles if cycle["twice"]["value"]]
        return len(set(times)) == 8 and known and (times, known)

    times, known = eventually(rates_of_distinct_polls)
    steps = [1.4 / (time - before) for before, time in zip(times, times[1:])]
    assert all(0.999 * min(steps) < rate < 1.001 * max(steps) for rate in known), (known, steps)


@scenario()
def check_says_what_a_config_leaves_undone(folder, cleanup):
    for text, words in (("", "poll and watch nothing"), ("tags: {a: }", "estimate nothing")):
        (folder / "site.yaml").write_text(text)
        done = run("-c", folder / "site.yaml", "check")
        assert done.returncode == 0 and words in done.stdout


def start_service(folder, cleanup, link, tags):
    alerts = "alerts: {on_delay: 50ms, off_delay: 50ms}"
    return cleanup.enter_context(Service(folder, f"links: {{plc: {{{link}}}}}\ntags: {{{tags}}}\n{alerts}\n"))


@scenario()
def a_counter_that_wraps_or_is_reset_gives_no_wild_rate(folder, cleanup):
    device, rates = NetworkDevice({0: 0xFFFF, 1: 0x10000 - 210}), []

    def count(asked, reply):
        # It wraps at the 20th poll. At the 40th it is reset, which as a wrap would be a rise of four billion.
        total = 10 * (asked.number - (20 if asked.number < 40 else 40)) % 2**32
        device.memory = dict(enumerate(registers_of("I", total)))
        return reply

    device.spoil = count
    service = start_service(folder, cleanup, f"{device.link}, unit_id: 1, period: 50ms, timeout: 20s",
                            "total: {holding: 0, type: uint32}, flow: {rate: {of: total, per: 50ms, over: 1s}}")

    def has_a_rate_after_the_reset():
        rates.append(service.status()["tags"]["flow"]["value"])
        return len(device.asked) > 60 and rates[-1] is not None

    eventually(has_a_rate_after_the_reset)
    known = [rate for rate in rates if rate is not None]
    assert all(0 <= rate < 1e6 for rate in known), rates


@scenario()
def the_service_raises_one_alert_for_a_dead_unit_and_counts(folder, cleanup):
    device = NetworkDevice(APART)
    device.spoil = lambda asked, reply: device.exception(asked, reply, 11) if asked.unit == 2 else reply
    tags = ", ".join(f"{name}: {{{keys}}}" for name, (keys, _) in (word_tags(APART) | word_tags(APART, 2)).items())
    service = start_service(folder, cleanup, f"{device.link}, {PATIENT}, max_backoff: 100ms", tags)
    eventually(lambda: service.standing("link"))
    status = service.status()
    link = status["links"]["plc"]
    assert len(status["alerts"]) == 1 and "gateway" in status["alerts"][0]["message"]
    assert link["up"] and link["connections"] == 1 and 0 < link["timeouts"] < link["requests"]
    device.spoil = lambda asked, reply: reply
    eventually(lambda: service.events("link") == ["raised", "cleared"])


test_scenario = scenario.as_test(at_once=8)
