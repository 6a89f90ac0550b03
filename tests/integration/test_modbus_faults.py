"""Devices and lines that misbehave. A good value is never wrong, and polling recovers by itself."""
import fcntl
import itertools
import os
import random
import socket
import subprocess
import threading
import time

from modbus_devices import NetworkDevice, SerialDevice, connection_age, with_crc
from modbus_probing import (APART, PATIENT, QUICK, TIMEOUT, Watch, all_good, link_reason, make_device, probe, qualities,
                            word_tags, write_config)
from programs import BIN, eventually, free_port, refusal
from side_by_side import SideBySide

scenario = SideBySide()
TRANSPORTS = ["tcp", "rtu_over_tcp", "serial"]
RTU = TRANSPORTS[1:]


def after(seconds, reply):
    time.sleep(seconds)
    return reply


def drip(reply):
    return (after(TIMEOUT / 2, bytes([byte])) for byte in reply)


def once_spoilt(folder, cleanup, transport, change, noticed=True):
    device = make_device(folder, transport, APART)
    watch = Watch(folder, cleanup, device.link, word_tags(APART))
    watch.until(all_good)
    turns, spoilt, seen = itertools.count(), [], threading.Event()

    def spoil(asked, reply):
        # A probe that was itself held up finds a late reply in time, so the fault comes again until it is seen.
        if next(turns) % 100 != 3 or (spoilt and (seen.is_set() or not noticed)):
            return reply
        spoilt.append(asked.number)
        return change(reply)

    device.spoil = spoil
    watch.until(lambda cycle: spoilt and not (noticed and all_good(cycle)))
    seen.set()
    watch.until(lambda cycle: all_good(cycle) and len(device.asked) > spoilt[-1] + 6, times=3)
    assert {asked.function for asked in device.asked} == {3}
    return device


@scenario(["serial"])
def another_master_is_given_way(folder, cleanup, transport):
    device, talking, turns = make_device(folder, transport, APART), threading.Event(), [time.monotonic()]

    def master():
        while device.plugged:
            if talking.is_set():
                device.send(with_crc(bytes([1, 3, 0, 99, 0, 1])) + with_crc(bytes([1, 3, 2, 9, 9])))
                turns.append(time.monotonic())
            time.sleep(0.1)

    talking.set()
    threading.Thread(target=master, daemon=True).start()
    cleanup.callback(setattr, device, "plugged", False)
    watch = Watch(folder, cleanup, device.link, word_tags(APART), "timeout: 200ms, period: 40ms, max_backoff: 1s")
    watch.until(lambda cycle: "another master" in link_reason(cycle), times=5)
    # The bus is free if a busy machine held the master up for a second.
    assert not device.asked or max(b - a for a, b in itertools.pairwise([*turns, time.monotonic()])) > 1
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


@scenario(RTU, ["2.5 1.5", "2.5 2.5", "2.5 3.5", "1.3 1.3 1.3 1.3 1.3 1.3", "2.5 2.5 2.5 2.5", "2.5 2.5 1.5",
                "2.3 2.3 1.3 1.3 1.3 1.3", "9.5 4.5 0.5 6.5 1.5"])
def a_unit_that_is_slow_for_several_replies(folder, cleanup, transport, timeouts):
    device, delays = make_device(folder, transport, APART), [float(word) * TIMEOUT for word in timeouts.split()]
    watch = Watch(folder, cleanup, device.link, word_tags(APART))
    watch.until(all_good)
    device.spoil = lambda asked, reply: after(delays.pop(0) if delays else 0.01, reply)
    watch.until(lambda cycle: not delays and all_good(cycle), times=3)


@scenario(RTU, [1, 3], ["refuses", "answers"])
def a_unit_that_runs_behind(folder, cleanup, transport, lag, other_reads):
    """Each reply waits for a later request, so no silence is long enough to flush it out."""
    memory = APART | {address + 1: 9 for address in APART if other_reads == "answers"}
    device, held = make_device(folder, transport, memory), []
    watch = Watch(folder, cleanup, device.link, word_tags(APART))
    watch.until(all_good)
    last = len(device.asked) + 16

    def spoil(asked, reply):
        held.append(reply)
        while len(held) > (lag if asked.number < last else 0):
            yield held.pop(0)

    device.spoil = spoil
    watch.until(lambda cycle: len(device.asked) > last and all_good(cycle), times=3)


@scenario(RTU, [1, 6])
def a_unit_that_ignores_the_marker_is_taken_back(folder, cleanup, transport, lost):
    device = make_device(folder, transport, APART)
    watch = Watch(folder, cleanup, device.link, word_tags(APART))
    watch.until(all_good)
    answers = [True] * 3 + [False] * lost + [True]
    device.spoil = lambda asked, reply: reply if (not answers or answers.pop(0)) and asked.count == 1 else b""
    watch.until(lambda cycle: not answers and any(asked.count == 2 for asked in device.asked))
    watch.until(all_good, times=3)
    assert {(asked.function, asked.count) for asked in device.asked} == {(3, 1), (3, 2)}


@scenario(RTU)
def a_noisy_line_recovers_from_a_long_silence(folder, cleanup, transport):
    def spoil(asked, reply):
        return b"" if asked.number < 30 else reply[:-1] if asked.number % 12 == 0 else reply

    device = make_device(folder, transport, APART, spoil)
    Watch(folder, cleanup, device.link, word_tags(APART)).until(all_good)


@scenario(RTU)
def a_refused_address_is_still_told_after_lost_frames(folder, cleanup, transport):
    device = make_device(folder, transport, APART, lambda asked, reply: b"" if 3 <= asked.number < 8 else reply)
    watch = Watch(folder, cleanup, device.link, word_tags(APART | {5: None}))
    watch.until(lambda cycle: len(device.asked) > 8 and cycle["links"]["plc"]["refused_tags"] == ["u1a5"] and [
        sample["quality"] for sample in cycle["tags"].values()] == ["good", "good", "good", "refused"], times=3)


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
    device, passed = NetworkDevice(APART, transport="rtu_over_tcp"), threading.Event()
    converse = device.converse

    def with_leftover(peer):
        time.sleep(0.02)
        # Much later, nothing could tell it from the reply to the first request.
        if connection_age(peer) < 0.1:
            peer.sendall(with_crc(bytes([1, 3, 2, 9, 9])))
            passed.set()
        converse(peer)

    device.converse = with_leftover
    while not passed.is_set():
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
    cycles = probe(folder, device.link, word_tags(APART), "timeout: 20s, period: 200ms", count=5)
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
    device = NetworkDevice(APART, transport=transport, port=free_port())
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

    def it_costs_little(cycle):
        """Over the latest requests, as polls that take as long as the backoff try the dead unit each time."""
        units = [asked.unit for asked in device.asked[-130:]]
        return only_it_is_dead(cycle) and units.count(2) * 6 < units.count(3)

    watch.until(only_it_is_dead, times=20)
    watch.until(it_costs_little)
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
def an_ignored_request_does_not_starve_one_that_was_lost_once(folder, cleanup):
    def spoil(asked, reply):
        first_try = [earlier.address for earlier in device.asked].count(asked.address) <= 1
        return b"" if asked.address == 300 or (asked.address == 600 and first_try) else reply
    device = NetworkDevice(APART, spoil)
    Watch(folder, cleanup, device.link, word_tags(APART)).until(
        lambda cycle: cycle["tags"]["u1a600"]["quality"] == "good", times=2)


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


test_scenario = scenario.as_test(at_once=32)
