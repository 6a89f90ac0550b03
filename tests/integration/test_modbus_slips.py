"""Scale registers, replies with a small slip, and serial ports that another program uses too."""
import itertools
import json
import os
import subprocess
import termios
import time

from modbus_devices import NetworkDevice, with_crc
from modbus_probing import (APART, PATIENT, QUICK, Watch, all_good, link_reason, make_device, probe, qualities,
                            word_tags, write_config)
from programs import eventually, millwatch, refusal
from running_service import Service
from side_by_side import SideBySide

scenario = SideBySide()
FORMS = [(1234, 0), (12340, 0xFFFF)]  # a value, and its power of ten


def ranging_device(value_at, scale_at, changes, memory=range(400)):
    """Shows 1234 in its other form after each request for which `changes(number)` holds."""
    forms, device = itertools.cycle(FORMS), NetworkDevice(dict.fromkeys(memory, 0))

    def change(asked, reply):
        if not asked or changes(asked.number):
            device.memory[value_at], device.memory[scale_at] = next(forms)
        return reply

    change(None, b"")
    device.spoil = change
    return device


def scaled(value_at, scale_at, scale_keys="", formula="v * 10^s"):
    return {"v": (f"holding: {value_at}", ...), "s": (f"holding: {scale_at}, type: int16{scale_keys}", ...),
            "w": (f'expr: "{formula}"', 1234)}


def plan(folder, link, tags, settings):
    return millwatch("-c", write_config(folder, link, tags, settings), "check")


@scenario(["gap", "full request", "slow scale", "through a formula"])
def a_value_and_its_scale_come_in_one_request(folder, cleanup, case):
    device = ranging_device(120, 128, lambda number: True)
    tags = scaled(120, 128, ", period: 1h" * (case == "slow scale"))
    if case == "full request":
        tags |= {f"t{at}": (f"holding: {at}", 0) for at in range(128) if at != 120}
    if case == "through a formula":
        tags |= {"factor": ("expr: 10^s", ...), "w": ("expr: v * factor", 1234)}
    assert all(map(all_good, probe(folder, device.link, tags, PATIENT + ", unit_id: 1", 6)))
    assert len(device.asked) == (12 if case == "full request" else 6)
    assert "w: its tags are read in separate" not in plan(folder, device.link, tags, "unit_id: 1")


@scenario(["far", "max_gap", "refused"], ["before", "after"], ["exponent", "undeclared"])
def a_scale_in_another_request_is_never_mixed_with_an_older_value(folder, cleanup, cause, side, kind):
    value_at, scale_at = sorted([20, 300 if cause == "far" else 24], reverse=side == "before")
    device = ranging_device(value_at, scale_at, lambda number: number % 11 == 10,
                            (value_at, scale_at) if cause == "refused" else range(400))
    tags = scaled(value_at, scale_at, formula="v * 10^s" if kind == "exponent" else "v / (1 - 9 * s)")
    settings = PATIENT + ", unit_id: 1" + ", max_gap: 0" * (cause == "max_gap")
    assert all(map(all_good, probe(folder, device.link, tags, settings, 40)))
    assert max(asked.count for asked in device.asked[1:]) == 1
    words = "separately if the device refuses" if cause == "refused" else "w: its tags are read in separate requests"
    assert words in plan(folder, device.link, tags, settings)


@scenario()
def a_scale_that_never_holds_still_is_withheld_and_noisy_values_are_not(folder, cleanup):
    device = NetworkDevice({20: 0, 300: 0})
    device.spoil = lambda asked, reply: device.memory.update({20: asked.number + 1, 300: asked.number + 1}) or reply
    for cycle in probe(folder, device.link, scaled(20, 300), PATIENT + ", unit_id: 1", 4):
        assert cycle["tags"]["w"]["quality"] == "stale" and "kept changing" in cycle["tags"]["s"]["reason"]
    noisy = scaled(20, 300) | {"w": ("expr: v + s", ...)}
    assert all(map(all_good, probe(folder, device.link, noisy, PATIENT + ", unit_id: 1", 4)))


@scenario(["ignores", "fails"])
def a_device_that_takes_no_read_across_a_gap_is_read_without(folder, cleanup, way):
    device = NetworkDevice({20: 1234, 24: 0})
    device.spoil = lambda asked, reply: (
        reply if asked.count == 1 else b"" if way == "ignores" else device.exception(asked, reply, 4))
    Watch(folder, cleanup, device.link, scaled(20, 24), QUICK + ", unit_id: 1").until(all_good, times=10)


@scenario()
def a_device_that_was_mute_at_the_start_is_still_read_across_the_gap(folder, cleanup):
    device = NetworkDevice(dict.fromkeys(range(30), 0) | {20: 1234}, lambda asked, reply: reply * (asked.number > 3))
    Watch(folder, cleanup, device.link, scaled(20, 24), QUICK + ", unit_id: 1").until(
        lambda cycle: all_good(cycle) and device.asked[-1].count == 5, times=5)


@scenario()
def a_busy_bus_is_not_overloaded_for_a_formula(folder, cleanup):
    shown = plan(folder, "serial: {device: port, baud: 9600}", scaled(0, 120), "unit_id: 1, period: 200ms")
    assert "2 requests" in shown and "separate requests" in shown
    assert "one period" in plan(folder, "tcp: 127.0.0.1", scaled(0, 300, ", period: 1h"), "unit_id: 1")


def padded(body, byte):
    return body[:2] + bytes([body[2] + 1]) + body[3:] + byte


SLIPS = {
    "leading_zero/rtu_over_tcp": lambda reply: b"\0" + reply,
    "leading_zero/serial": lambda reply: b"\0\0" + reply + b"\0",
    "any_unit_id/tcp": lambda reply: reply[:6] + b"\0" + reply[7:],
    "any_unit_id/rtu_over_tcp": lambda reply: with_crc(b"\0" + reply[1:-2]),
    "wrong_length/tcp": lambda reply: reply[:5] + b"\x09" + reply[6:] + b"xx",
    "any_unit_id, wrong_length/tcp": lambda reply: reply[:5] + b"\1\xff" + reply[7:],
    "padded_bits/tcp": lambda reply: reply[:5] + bytes([reply[5] + 1]) + padded(reply[6:], b"\xff"),
    "padded_bits/rtu_over_tcp": lambda reply: with_crc(padded(reply[:-2], b"\0")),
}
BITS = {8: 1, 9: 0, 10: 1, 11: 1}
COILS = {f"c{at}": (f"unit_id: 1, coil: {at}", bit) for at, bit in BITS.items()}


@scenario(range(len(SLIPS)))
def a_slip_names_the_quirk_that_lets_it_pass(folder, cleanup, number):
    name, slip = list(SLIPS.items())[number]
    quirks, transport = name.split("/")
    memory, tags = (BITS, COILS) if quirks == "padded_bits" else (APART, word_tags(APART))
    device = make_device(folder, transport, memory, lambda asked, reply: slip(reply))
    cycle = probe(folder, device.link, tags, "timeout: 5s")[0]
    assert qualities(cycle) == {"bad_reply"} and f"quirks: [{quirks}]" in link_reason(cycle)
    assert all(map(all_good, probe(folder, device.link, tags, f"{PATIENT}, quirks: [{quirks}]", 3)))


@scenario()
def zero_padding_on_tcp_needs_no_key(folder, cleanup):
    device = NetworkDevice(BITS, lambda asked, reply: reply[:5] + bytes([reply[5] + 1]) + padded(reply[6:], b"\0"))
    assert all_good(probe(folder, device.link, COILS)[0])


@scenario()
def any_unit_id_is_refused_where_it_would_mix_units_up(folder, cleanup):
    config = write_config(folder, 'rtu_over_tcp: "127.0.0.1:4001"', word_tags(APART) | word_tags(APART, 2),
                          "quirks: [any_unit_id]")
    assert "site.yaml:3: any_unit_id" in refusal("-c", config, "check")


@scenario()
def bits_that_are_right_only_from_address_zero(folder, cleanup):
    device = NetworkDevice(dict.fromkeys(range(8), 0) | BITS)
    body_for = device.body_for
    device.body_for = lambda asked: body_for(asked._replace(address=0))
    assert "quirks: [bits_from_zero]" in probe(folder, device.link, COILS)[0]["tags"]["c8"]["reason"]
    assert all_good(probe(folder, device.link, COILS, PATIENT + ", quirks: bits_from_zero")[0])
    far = write_config(folder, device.link, {"far": ("unit_id: 1, coil: 2000", 0)}, "quirks: [bits_from_zero]")
    assert "cannot reach 'far'" in refusal("-c", far, "check")


def in_use(cycle):
    return qualities(cycle) == {"no_link"} and "in use by another program" in link_reason(cycle)


@scenario([9600, 115200])
def a_port_that_mbpoll_has_open_is_left_to_it(folder, cleanup, baud):
    device = make_device(folder, "serial", APART | {99: 9999})
    mbpoll = cleanup.enter_context(subprocess.Popen(
        ["mbpoll", "-mrtu", f"-b{baud}", "-Pnone", "-0", "-r99", "-l50", device.path], stdout=subprocess.DEVNULL))
    cleanup.callback(mbpoll.kill)
    eventually(lambda: device.asked)
    settings = termios.tcgetattr(device.port)
    watch = Watch(folder, cleanup, device.link, word_tags(APART))
    watch.until(in_use, times=40)
    assert {asked.address for asked in device.asked} == {99} and termios.tcgetattr(device.port) == settings
    mbpoll.kill()
    watch.until(all_good)


@scenario(["writes to it", "reads from it", "has changed its settings"])
def a_program_that_stirs_later_raises_the_alert(folder, cleanup, sign):
    device = make_device(folder, "serial", {10: 111, 99: 9999})
    service = cleanup.enter_context(Service(folder, f"""links: {{plc: {{{device.link}, unit_id: 1, {QUICK}}}}}
tags: {{a: {{holding: 10}}}}\nalerts: {{on_delay: 2s, off_delay: 50ms}}\n"""))
    eventually(lambda: service.status()["tags"]["a"]["value"])
    if sign == "writes to it":
        os.write(device.port, with_crc(bytes([1, 3, 0, 99, 0, 1])))
    elif sign == "reads from it":
        while service.status()["links"]["plc"]["up"]:
            subprocess.run(["timeout", "1", "cat"], stdin=device.port, stdout=subprocess.DEVNULL)
    else:
        settings = termios.tcgetattr(device.port)
        termios.tcsetattr(device.port, termios.TCSANOW, [*settings[:4], termios.B1200, termios.B1200, settings[6]])
    eventually(lambda: any(sign in json.dumps(event) for event in service.json("alerts", "--kind", "link")))
    eventually(lambda: service.events("link")[-1] == "cleared" and service.status()["tags"]["a"]["value"] == 111)
    service.stop()
    assert "9999" not in service.command("export", "samples")


@scenario()
def a_slow_program_keeps_the_port_between_its_turns(folder, cleanup):
    device = make_device(folder, "serial", APART)
    watch = Watch(folder, cleanup, device.link, word_tags(APART))
    for _ in range(2):
        watch.until(all_good, times=20)
        os.write(device.port, with_crc(bytes([1, 3, 0, 99, 0, 1])))
        watch.until(in_use)
    first, second = eventually(lambda: len(turns := [a.time for a in device.asked if a.address == 99]) == 2 and turns)
    watch.until(all_good)
    assert time.monotonic() - second > 1.2 * (second - first)


test_scenario = scenario.as_test(at_once=12)
