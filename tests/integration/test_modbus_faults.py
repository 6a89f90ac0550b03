"""Devices that misbehave, seen through probe and the service. A good value is never wrong, and polling recovers."""
import fcntl
import json
import math
import os
import random
import socket
import subprocess
import threading
import time

from modbus_devices import NetworkDevice, SerialDevice, registers_of, with_crc
from programs import BIN, eventually, free_port, refusal, run
from running_service import Service
from side_by_side import SideBySide

scenario = SideBySide()
TRANSPORTS = ["tcp", "rtu_over_tcp", "serial"]
RTU = TRANSPORTS[1:]
APART = {10: 111, 300: 222, 600: 333}  # requests of one length, so that each reply could pass for another's
TIMEOUT = 0.2
QUICK, PATIENT = "timeout: 200ms, period: 40ms, max_backoff: 200ms", "timeout: 20s, period: 40ms"


def make_device(folder, transport, memory, spoil=None):
    if transport == "serial":
        return SerialDevice(memory, folder / "port", spoil)
    return NetworkDevice(memory, spoil, transport)


def word_tags(memory, unit=1):
    """{name: (keys, true value)}"""
    return {f"u{unit}a{address}": (f"unit_id: {unit}, holding: {address}, type: uint16", value)
            for address, value in memory.items()}


def write_config(folder, link, tags, settings):
    lines = "".join(f"  {name}: {{{keys}}}\n" for name, (keys, _) in tags.items())
    path = folder / "site.yaml"
    path.write_text(f"state_dir: state\nlinks:\n  plc: {{{link}, {settings}}}\ntags:\n{lines}")
    return path


def check_truth(cycle, tags):
    for name, (_, truth) in tags.items():
        sample = cycle["tags"][name]
        if sample["quality"] != "good":
            assert sample["value"] is None and sample["reason"], name
        elif truth is not ...:
            assert sample["value"] == truth or math.isclose(sample["value"], truth, rel_tol=1e-7), name


def probe(folder, link, tags, settings=PATIENT, count=1):
    done = run("-c", write_config(folder, link, tags, settings), "probe", "--json", "--count", count)
    cycles = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(cycles) == count, done.stderr
    for cycle in cycles:
        check_truth(cycle, tags)
    assert done.returncode == (0 if all_good(cycles[-1]) else 1), done.stderr
    assert "Sanitizer" not in done.stderr, done.stderr
    return cycles


def qualities(cycle):
    return {sample["quality"] for sample in cycle["tags"].values()}


def all_good(cycle):
    return qualities(cycle) == {"good"}


def link_reason(cycle):
    return cycle["links"]["plc"]["reason"] or ""


class Watch:
    """A probe that goes on polling. Every cycle that is read is checked for wrong values."""

    def __init__(self, folder, cleanup, link, tags, settings=QUICK):
        self.tags = tags
        config = write_config(folder, link, tags, settings)
        self.process = cleanup.enter_context(subprocess.Popen(
            [BIN / "millwatch", "-c", config, "probe", "--json", "--count", "100000"], stdout=subprocess.PIPE))
        cleanup.callback(self.process.kill)

    def until(self, condition, times=1):
        deadline, run_length = time.monotonic() + 60, 0
        while run_length < times:
            cycle = json.loads(self.process.stdout.readline())
            check_truth(cycle, self.tags)
            assert time.monotonic() < deadline, cycle
            run_length = run_length + 1 if condition(cycle) else 0
        return cycle


def after(seconds, reply):
    time.sleep(seconds)
    return reply


def drip(reply):
    return (after(TIMEOUT / 2, bytes([byte])) for byte in reply)


def once_spoilt(folder, cleanup, transport, change, noticed=True):
    device = make_device(folder, transport, APART)
    watch = Watch(folder, cleanup, device.link, word_tags(APART))
    watch.until(all_good)
    first = len(device.asked) + 3
    device.spoil = lambda asked, reply: change(reply) if asked.number == first else reply
    if noticed:
        watch.until(lambda cycle: not all_good(cycle))
    watch.until(lambda cycle: all_good(cycle) and len(device.asked) > first + 6, times=3)
    assert {asked.function for asked in device.asked} == {3}
    return device


@scenario(["serial"])
def another_master_is_given_way(folder, cleanup, transport):
    device, talking = make_device(folder, transport, APART), threading.Event()

    def master():
        while device.plugged:
            if talking.is_set():
                device.send(with_crc(bytes([1, 3, 0, 99, 0, 1])) + with_crc(bytes([1, 3, 2, 9, 9])))
            time.sleep(0.1)

    talking.set()
    threading.Thread(target=master, daemon=True).start()
    cleanup.callback(setattr, device, "plugged", False)
    watch = Watch(folder, cleanup, device.link, word_tags(APART), "timeout: 200ms, period: 40ms, max_backoff: 1s")
    watch.until(lambda cycle: "another master" in link_reason(cycle), times=5)
    assert not device.asked
    talking.clear()
    watch.until(all_good)


@scenario()
def a_master_that_starts_later_is_given_way(folder, cleanup):
    device = make_device(folder, "serial", APART)
    watch = Watch(folder, cleanup, device.link, word_tags(APART))
    watch.until(all_good)

    def heard(cycle):
        device.send(with_crc(bytes([7, 3, 0, 99, 0, 1])))
        return "another master" in link_reason(cycle)

    watch.until(heard)


@scenario()
def a_replugged_adapter_is_reopened_by_path(folder, cleanup):
    device = make_device(folder, "serial", APART)
    watch = Watch(folder, cleanup, device.link, word_tags(APART))
    watch.until(all_good)
    device.unplug()
    assert qualities(watch.until(lambda cycle: "unplugged" in link_reason(cycle), times=2)) == {"no_link"}
    held = [os.readlink(entry.path) for entry in os.scandir(f"/proc/{watch.process.pid}/fd")]
    assert not [target for target in held if "/dev/pts" in target and "deleted" in target]
    device.plug_in()
    watch.until(all_good)


@scenario(TRANSPORTS, [1.5, 2.5, 4.5])
def a_late_reply_passes_for_no_other(folder, cleanup, transport, timeouts):
    once_spoilt(folder, cleanup, transport, lambda reply: after(timeouts * TIMEOUT, reply))


@scenario(RTU, ["2.5 1.5", "2.5 2.5", "2.5 3.5", "1.3 1.3 1.3 1.3 1.3 1.3", "2.5 2.5 2.5 2.5"])
def a_unit_that_is_slow_for_several_replies(folder, cleanup, transport, timeouts):
    device, delays = make_device(folder, transport, APART), [float(word) * TIMEOUT for word in timeouts.split()]
    watch = Watch(folder, cleanup, device.link, word_tags(APART))
    watch.until(all_good)
    device.spoil = lambda asked, reply: after(delays.pop(0) if delays else 0.01, reply)
    watch.until(lambda cycle: not delays and all_good(cycle), times=3)


@scenario(RTU)
def a_late_reply_from_a_unit_that_missed_the_next_request(folder, cleanup, transport):
    device, held = make_device(folder, transport, APART), []
    watch = Watch(folder, cleanup, device.link, word_tags(APART))
    watch.until(all_good)

    def spoil(asked, reply):
        held.append(reply)
        return b"" if len(held) == 1 else held[0] if len(held) == 2 else reply

    device.spoil = spoil
    watch.until(lambda cycle: not all_good(cycle))
    watch.until(all_good, times=3)


@scenario()
def a_gateway_passes_the_last_runs_reply_to_the_new_connection(folder, cleanup):
    device = NetworkDevice(APART, transport="rtu_over_tcp")
    converse = device.converse

    def with_leftover(peer):
        peer.sendall(after(0.02, with_crc(bytes([1, 3, 2, 9, 9]))))
        converse(peer)

    device.converse = with_leftover
    assert all_good(probe(folder, device.link, word_tags(APART))[0])


@scenario()
def a_gateway_hangs_up_and_passes_the_reply_to_the_next_connection(folder, cleanup):
    device, held = NetworkDevice(APART, transport="rtu_over_tcp"), []
    watch = Watch(folder, cleanup, device.link, word_tags(APART))
    watch.until(all_good)

    def spoil(asked, reply):
        held.append(reply)
        if len(held) == 1:
            raise ConnectionError
        yield held[0] if len(held) == 2 else reply
        yield after(0.03, reply) if len(held) == 2 else b""

    device.spoil = spoil
    watch.until(lambda cycle: len(held) > 9 and all_good(cycle), times=3)


@scenario(TRANSPORTS)
def a_cut_reply(folder, cleanup, transport):
    once_spoilt(folder, cleanup, transport, lambda reply: reply[:-1])


@scenario(TRANSPORTS)
def a_dripping_reply_does_not_stretch_the_timeout(folder, cleanup, transport):
    once_spoilt(folder, cleanup, transport, drip)


@scenario(TRANSPORTS)
def a_repeated_reply(folder, cleanup, transport):
    once_spoilt(folder, cleanup, transport, lambda reply: reply * 2, noticed=transport == "tcp")


@scenario(RTU)
def a_flipped_bit(folder, cleanup, transport):
    once_spoilt(folder, cleanup, transport, lambda reply: reply[:4] + bytes([reply[4] ^ 1]) + reply[5:])


@scenario(RTU, ["unit", "function", "length"])
def a_sound_rtu_frame_that_answers_something_else(folder, cleanup, transport, part):
    bodies = {"unit": [9, 3, 2, 0, 7], "function": [1, 4, 2, 0, 7], "length": [1, 3, 4, 0, 7, 0, 7]}
    once_spoilt(folder, cleanup, transport, lambda reply: with_crc(bytes(bodies[part])))


@scenario(range(9))
def each_byte_of_a_tcp_header_is_checked(folder, cleanup, place):
    def change(reply):
        return reply[:place] + bytes([reply[place] ^ 7]) + reply[place + 1:-2] + b"\0\7"

    assert once_spoilt(folder, cleanup, "tcp", change).connections >= 2


@scenario(TRANSPORTS)
def faults_at_random(folder, cleanup, transport):
    chance = random.Random(5)
    faults = [lambda reply: b"", lambda reply: after(chance.uniform(0.01, 0.2), reply), lambda reply: reply[:3],
              lambda reply: chance.randbytes(9) + reply, lambda reply: reply + chance.randbytes(2)]
    device = make_device(folder, transport, APART,
                         lambda asked, reply: chance.choice(faults)(reply) if chance.random() < 0.2 else reply)
    watch = Watch(folder, cleanup, device.link, word_tags(APART), "timeout: 50ms, period: 10ms, max_backoff: 20ms")
    watch.until(lambda cycle: len(device.asked) > (400 if os.environ.get("MILLWATCH_LONG") else 40))
    device.spoil = lambda asked, reply: reply
    watch.until(all_good)


@scenario(["tcp", "rtu_over_tcp"])
def only_one_connection_is_ever_open(folder, cleanup, transport):
    device = make_device(folder, transport, APART, lambda asked, reply: b"" if asked.unit == 2 else reply)
    watch = Watch(folder, cleanup, device.link, word_tags(APART) | word_tags(APART, 2) | word_tags(APART, 3),
                  QUICK + ", close_after_poll: true")
    watch.until(lambda cycle: device.connections > 5)
    assert device.overlaps == 0


@scenario()
def closing_after_each_poll(folder, cleanup):
    device = NetworkDevice(APART)
    assert all(map(all_good, probe(folder, device.link, word_tags(APART), PATIENT + ", close_after_poll: true", 4)))
    assert device.connections == 4


@scenario()
def a_device_that_is_deaf_after_connecting(folder, cleanup):
    device = NetworkDevice(APART, deaf_for=600)
    assert "pause_after_connect" in link_reason(probe(folder, device.link, word_tags(APART), QUICK)[0])
    device.deaf_for = 0.1
    assert all_good(probe(folder, device.link, word_tags(APART), PATIENT + ", pause_after_connect: 1500ms")[0])


@scenario(["tcp", "rtu_over_tcp"])
def dropped_idle_connections_leave_no_gap(folder, cleanup, transport):
    def hang_up_after_each_poll(asked, reply):
        yield reply
        if asked.address == max(APART):
            raise ConnectionError

    device = NetworkDevice(APART, hang_up_after_each_poll, transport)
    cycles = probe(folder, device.link, word_tags(APART), "timeout: 3s, period: 200ms", count=5)
    assert all(all_good(cycle) and cycle["links"]["plc"]["up"] for cycle in cycles)
    assert device.connections == 5


@scenario()
def a_device_that_hangs_up_at_once(folder, cleanup):
    def hang_up(asked, reply):
        raise ConnectionError

    cycle = probe(folder, NetworkDevice(APART, hang_up).link, word_tags(APART))[0]
    assert qualities(cycle) == {"no_link"} and "only one client" in link_reason(cycle)


@scenario(["tcp", "rtu_over_tcp"])
def a_rebooted_device_is_found_again(folder, cleanup, transport):
    device = NetworkDevice(APART, transport=transport)
    watch = Watch(folder, cleanup, device.link, word_tags(APART))
    watch.until(all_good)
    device.switch_off()
    assert qualities(watch.until(lambda cycle: "was refused" in link_reason(cycle), times=10)) == {"no_link"}
    device.switch_on()
    watch.until(all_good)


@scenario(TRANSPORTS)
def a_mute_device_is_found_again(folder, cleanup, transport):
    device = make_device(folder, transport, APART)
    watch = Watch(folder, cleanup, device.link, word_tags(APART))
    watch.until(all_good)
    answer, device.spoil = device.spoil, lambda asked, reply: b""
    assert qualities(watch.until(lambda cycle: "no answer within" in link_reason(cycle), times=3)) == {"timeout"}
    device.spoil = answer
    watch.until(all_good)


@scenario()
def a_host_name(folder, cleanup):
    link = NetworkDevice(APART).link.replace("127.0.0.1", "localhost")
    assert all_good(probe(folder, link, word_tags(APART))[0])


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@scenario()
def an_ipv6_address(folder, cleanup):
    # Containers often lack IPv6's loopback; a mapped address takes the same path through the driver.
    device = NetworkDevice(APART, host="::1" if has_ipv6() else "127.0.0.1")
    assert all_good(probe(folder, device.link.replace("127.0.0.1", "[::ffff:127.0.0.1]"), word_tags(APART))[0])


@scenario()
def a_raw_gateway_is_hinted_at(folder, cleanup):
    device = NetworkDevice(APART, lambda asked, reply: b"", "rtu_over_tcp")
    device.transport = "tcp"
    cycle = probe(folder, device.link.replace("rtu_over_", ""), word_tags(APART), QUICK)[0]
    assert "rtu_over_tcp" in link_reason(cycle)


@scenario()
def every_unit_id_goes_out_as_given_on_tcp(folder, cleanup):
    units = [0, 1, 247, 248, 254, 255]
    device = NetworkDevice({0: 0}, lambda asked, reply: reply[:-1] + bytes([asked.unit]))
    tags = {name: tag for unit in units for name, tag in word_tags({0: unit}, unit).items()}
    assert all_good(probe(folder, device.link, tags)[0])
    serial = "serial: {device: port, parity: none}"
    assert "unit_id" in refusal("-c", write_config(folder, serial, word_tags({0: 0}, 0), QUICK), "probe")


@scenario(TRANSPORTS)
def a_dead_unit_costs_little_and_comes_back(folder, cleanup, transport):
    device = make_device(folder, transport, APART, lambda asked, reply: b"" if asked.unit == 2 else reply)
    tags = word_tags(APART, 1) | word_tags(APART, 2) | word_tags(APART, 3)
    watch = Watch(folder, cleanup, device.link, tags, "timeout: 200ms, period: 20ms, max_backoff: 200ms")

    def only_it_is_dead(cycle):
        link = cycle["links"]["plc"]
        return link["up"] and [dead["unit"] for dead in link["dead_units"]] == [2] and all(
            (sample["quality"] == "good") == (sample["unit_id"] != 2) for sample in cycle["tags"].values())

    watch.until(only_it_is_dead, times=20)
    units = [asked.unit for asked in device.asked]
    assert units.count(2) * 6 < units.count(3)
    device.spoil = lambda asked, reply: reply
    watch.until(all_good)


@scenario()
def a_gateway_reports_a_dead_unit(folder, cleanup):
    device = NetworkDevice(APART)
    device.spoil = lambda asked, reply: device.exception(asked, reply, 11) if asked.unit == 2 else reply
    cycle = probe(folder, device.link, word_tags(APART) | word_tags(APART, 2))[0]
    assert "the gateway got no answer" in cycle["links"]["plc"]["dead_units"][0]["reason"]
    assert [asked.unit for asked in device.asked].count(2) == 1 and device.connections == 1


@scenario(["tcp", "serial"], sorted(APART))
def an_ignored_request_does_not_starve_the_others(folder, cleanup, transport, ignored):
    device = make_device(folder, transport, APART, lambda asked, reply: b"" if asked.address == ignored else reply)
    watch = Watch(folder, cleanup, device.link, word_tags(APART))
    watch.until(lambda cycle: cycle["links"]["plc"]["up"] and all(
        (sample["quality"] == "good") == (sample["address"] != ignored) for sample in cycle["tags"].values()), times=4)


@scenario()
def one_dead_link_does_not_delay_another(folder, cleanup):
    live, mute = NetworkDevice(APART), NetworkDevice(APART, lambda asked, reply: b"")
    (folder / "site.yaml").write_text(f"""
        links: {{mute: {{{mute.link}, timeout: 60s}}, live: {{{live.link}, period: 10ms}}}}
        tags: {{a: {{link: mute, unit_id: 1, holding: 10, type: uint16}},
                b: {{link: live, unit_id: 1, holding: 10, type: uint16}}}}""")
    words = [BIN / "millwatch", "-c", folder / "site.yaml", "probe", "--count", "20"]
    cleanup.callback(cleanup.enter_context(subprocess.Popen(words)).kill)
    eventually(lambda: len(live.asked) == 20 and len(mute.asked) == 1, 50)


@scenario(["", ", pause_between_requests: 80ms"])
def frames_are_kept_apart(folder, cleanup, pause):
    device = SerialDevice(APART, folder / "port", settings="baud: 1200")
    assert all_good(probe(folder, device.link, word_tags(APART), "timeout: 20s, period: 5s" + pause)[0])
    gaps = [second.time - first.time for first, second in zip(device.asked, device.asked[1:])]
    assert min(gaps) >= 3.5 * 10 / 1200 + (0.08 if pause else 0)


@scenario(["echo: true", "echo: false"], ["registers", "coils"])
def an_adapter_that_echoes(folder, cleanup, setting, source):
    # The echo of a read of 17 to 24 coils from 768 has the length and the CRC of a reply.
    memory = APART | dict.fromkeys(range(768, 788), 1)
    coils = {f"c{at}": (f"unit_id: 1, coil: {at}", 1) for at in range(768, 788)}
    tags = coils if source == "coils" else word_tags(APART)
    device = SerialDevice(memory, folder / "port", settings=setting)
    device.spoil = lambda asked, reply: device.last_request + reply
    cycle = probe(folder, device.link, tags, "timeout: 20s")[0]
    assert all_good(cycle) if "true" in setting else "echo: true" in link_reason(cycle)


@scenario()
def a_port_is_locked_against_a_second_user(folder, cleanup):
    device = make_device(folder, "serial", APART)
    fcntl.flock(device.port, fcntl.LOCK_EX)
    assert "in use by another program" in link_reason(probe(folder, device.link, word_tags(APART))[0])
    assert not device.asked
    fcntl.flock(device.port, fcntl.LOCK_UN)
    Watch(folder, cleanup, device.link, word_tags(APART)).until(all_good)
    assert "in use by another program" in link_reason(probe(folder, device.link, word_tags(APART))[0])


@scenario()
def ports_that_cannot_be_used_say_why(folder, cleanup):
    device = SerialDevice(APART, folder / "port", settings="rs485: true")
    assert "no RS-485 mode" in link_reason(probe(folder, device.link, word_tags(APART))[0])
    for path, cause in (("absent", "no such port"), ("site.yaml", "not a serial port")):
        assert cause in link_reason(probe(folder, f"serial: {{device: {path}}}", word_tags(APART), "period: 1s")[0])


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
    eventually(lambda: rates.append(service.status()["tags"]["flow"]["value"]) or len(device.asked) > 60)
    known = [rate for rate in rates if rate is not None]
    assert known and all(0 <= rate < 1e6 for rate in known), rates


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


test_scenario = scenario.as_test(at_once=24)
