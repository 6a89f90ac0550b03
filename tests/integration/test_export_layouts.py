"""Histories and lab sheets in the layouts that loggers, historians and people give them."""
import gzip
import lzma
import zipfile
from datetime import timedelta

import pytest

from exports import START, Site, hours, ramp
from programs import millwatch, refusal, run

HOUR = timedelta(hours=1)


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def once(time, pattern, hour=0):
    return format(time, pattern) if time.hour == hour else ""


LAYOUTS = {
    "own times": ("Time,load,Time,power", lambda t, v: f"{START - v * HOUR:%F %T},1,{t:%F %T},{v}"),
    "own times, named by tag": ("load Time;load;power Time;power",
                                lambda t, v: f"{START + v * HOUR:%d.%m.%Y %T};1,5;{t:%d.%m.%Y %T};{v}"),
    "own dates and times": ("Date,Time,load,Date.1,Time.1,power", lambda t, v: f"{t + HOUR:%F,%T},1,{t:%F,%T},{v}"),
    "own times after the values": ("load,time,power,time", lambda t, v: f"1,{t + HOUR:%F %T},{v},{t:%F %T}"),
    "own times, one series short": ("t1,load,,t2,power", lambda t, v: f"{once(t, '%F %T,1') or ','},,{t:%F %T},{v}"),
    "own times as numbers": ("timestamp,load,timestamp,power",
                             lambda t, v: f"{1700000000 + v},1,{1773619200 + (v - 40) * 3600},{v}"),
    "names above the times": ("load,,power,", lambda t, v: f"{t + HOUR:%F %T},1,{t:%F %T},{v}"),
    "names above the header": ("load,,,power,,\nTime,Value,Quality,Time,Value,Quality",
                               lambda t, v: f"{t + HOUR:%F %T},1,Good,{t:%F %T},{v},Good"),
    "own serial numbers": ("time,load,time.1,power", lambda t, v: f"{46000 + v},1,{46097 + (v - 40) / 24:.8f},{v}"),
    "own clocks and one date": ("Date,Time,load,Time,power", lambda t, v: f"{t:%F,%H}:30,1,{t:%R},{v}"),
    "own times, one series empty": ("Time,x,Time,power", lambda t, v: f",,{t:%F %R},{v}"),
    "AM and PM apart": ("Date,Time,AM/PM,power", lambda t, v: f"{t:%F,%I:%M,%p},{v}"),
    "a zone apart": ("time,Time zone,power", lambda t, v: f"{t + HOUR:%F %R},CET,{v}"),
    "a weekday": ("time,power", lambda t, v: f"{t:%a %d.%m.%Y %R},{v}"),
    "digits and an hour": ("Date,Hour,power", lambda t, v: f"{t:%Y%m%d,%H},{v}"),
    "properties with a date": ("Exported,Line\n2026-04-01 10:00,3\n\nTime,power", lambda t, v: f"{t:%F %R},{v}"),
    "a header after each empty line": (",result,table,_time,_value,_field", lambda t, v: f",,0,{t:%FT%TZ},{v},power"
                                       + "\n\n,result,table,_time,_value,_field" * (v in (40, 60))),
    "a batch's date": ("time,load,batch date,power", lambda t, v: f"{t:%F %T},1,2026-03-01,{v}"),
    "periods": ("date,hour,power", lambda t, v: f"{t:%F,%H:%M}-{t + HOUR:%H:%M},{v}"),
    "periods of whole hours": ("Date,Hour,power", lambda t, v: f"{t:%F},{t.hour}-{t.hour + 1},{v}"),
    "periods of whole hours as the time": ("Datum;Zeit;power", lambda t, v: f"{t:%d.%m.%Y;%H} - {t + HOUR:%H};{v}"),
    "periods in one cell": ("time,power", lambda t, v: f"{t:%F %H:%M-%H}:15,{v}"),
    "periods with two dates": ("time,power", lambda t, v: f"{t:%d.%m.%Y %R} - {t + HOUR:%d.%m.%Y %R},{v}"),
    "periods with a long dash": ("date,time,power", lambda t, v: f"{t:%F,%T}–{t + HOUR:%T},{v}"),
    "a western offset": ("time,power", lambda t, v: f"{t - 7 * HOUR:%F %R}-07:00,{v}"),
    "a zone in the name": ('"Date Time, GMT+02:00",power', lambda t, v: f"{t + 2 * HOUR:%F %R},{v}"),
    "an offset column": ("UTC Offset (minutes),Local Time Stamp,power", lambda t, v: f"-300,{t - 5 * HOUR:%F %T},{v}"),
    "parts": ("Jahr;Monat;Tag;Stunde;power", lambda t, v: f"{t:%Y;%m;%d;%H};{v}"),
    "parts and a clock": ("Day,Month,Year,Time,power", lambda t, v: f"{t:%d,%m,%y,%R},{v}"),
    "a date and an hour": ("Date,Hour,power", lambda t, v: f"{t - HOUR:%F},{(t - HOUR).hour + 1},{v}"),
    "a fraction of the day": ("Date,Time,power", lambda t, v: f"{t:%F},{t.hour / 24:.9f},{v}"),
    "milliseconds apart": ("Date,Time,Millitm,Tagname,Value", lambda t, v: f"{t:%F,%T},0,power,{v}"),
    "a date once a day": ("Date,Time,power", lambda t, v: f"{once(t, '%d.%m.%Y')},{t:%R},{v}"),
    "a date once in all": ("Date,Time,power", lambda t, v: f"{t.date() if v == 40 else ''},{t:%R},{v}"),
    "a date once, in the time's cell": ("Time,power", lambda t, v: f"{once(t, '%F ')}{t:%R},{v}"),
    "a date on a line of its own": ("Time,power", lambda t, v: once(t, "%F,\n") + f"{t:%R},{v}"),
    "midnight ends the day": ("time,power", lambda t, v: f"{t - timedelta(seconds=1):%F} {t:%R},{v}"),
    "units": ("time;power", lambda t, v: f"{t:%F %R};{v},0 m³/h"),
    "units in the long form": ("time,what,x", lambda t, v: f"{t:%F %R},power,{v}kW\n{t:%F %R},load,5 %"),
    "InfluxDB": ("#group,false,false,true,true,false,false,true\n#datatype,string,long,dateTime,dateTime,dateTime,"
                 "double,string\n#default,_result,,,,,,\n,result,table,_start,_stop,_time,_value,_field",
                 lambda t, v: f",,0,2026-03-01T10:00:00Z,2026-04-01T10:00:00Z,{t:%FT%TZ},{v},power"),
    "properties": ("Gateway,Serial,Address,Device,Type\nHall,X1,here,Meter,Power\n\nStamp,power",
                   lambda t, v: f"{t:%F %R},{v}"),
    "padded properties": ("Site,Line,Shift,By\nNorth,L1,A,me\n,,,\ntime,power,,", lambda t, v: f"{t:%F %R},{v},,"),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_gives_the_same_samples(site, name):
    header, row = LAYOUTS[name]
    assert site.read(site.save(header, *(row(time, 40 + hour) for hour, time in hours(60)))) == ramp(60)


ASKED = {
    "spaces": ("time,power", lambda t, v: f"{t:%d %m %Y %R},{v}", "--time-format", "%d %m %Y %H:%M"),
    "a zone in the middle": ("time,power", lambda t, v: f"{t + HOUR:%a %b %d %T CET %Y},{v}",
                             "--time-format", "%a %b %d %T %Z %Y"),
    "a fraction": ("time,power", lambda t, v: f"{t:%Y_%j_%H%M%S}.000,{v}", "--time-format", "%Y_%j_%H%M%S.%f"),
    "parts with other names": ("a,b,c,d,power", lambda t, v: f"{t:%Y,%m,%d,%H},{v}", "--time-column", "a,b,c,d"),
    "an hour with another name": ("date,slot,power", lambda t, v: f"{t:%F,%H},{v}", "--time-column", "date,slot"),
    "times with unlike names": ("logged,load,measured,power", lambda t, v: f"{t + HOUR:%F %R},1,{t:%F %R},{v}",
                                "--time-column", "each"),
    "a production day": ("date,time,power", lambda t, v: f"{t - 6 * HOUR:%F},{t:%R},{v}", "--day-starts", "06:00"),
    "a rare code": ("time,tag,value,quality", lambda t, v: f"{t:%F %R},power,{v},{133 if v == 50 else 0}",
                    "--good-quality", "0,133"),
    "a rare 192": ("time,tag,value,quality", lambda t, v: f"{t:%F %R},power,{v},{192 if v == 99 else 1}",
                   "--good-quality", "1,192"),
    "a rare word": ("time,tag,value,quality", lambda t, v: f"{t:%F %R},power,{v},{'OK' if v == 50 else 'Dobra'}",
                    "--good-quality", "Dobra,OK"),
    "3 is good": ("time,tag,value,quality", lambda t, v: f"{t:%F %R},power,{v},3\n{t:%F %R},load,0,0",
                  "--good-quality", "3"),
}


@pytest.mark.parametrize("name", ASKED)
def test_the_option_that_a_refusal_names_gives_the_right_samples(site, name):
    header, row, option, value = ASKED[name]
    path = site.save(header, *(row(time, 40 + hour) for hour, time in hours(60)))
    message = site.refusal(path)
    assert option in message and "--sort" not in message
    assert site.read(path, option, value) == ramp(60)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("options", [[], ["--sort"]])
def test_midnight_ends_the_day_for_each_tag_in_either_order(site, order, options):
    rows = [f"{tag},{time - HOUR:%F} {time:%R},{40 + hour}" for tag in ("load", "power") for hour, time in hours(48, 1)]
    assert site.read(site.save("tag,time,value", *rows[::order]), *options) == ramp(48, 1)


def test_a_day_that_comes_twice_is_not_taken_for_the_next(site):
    rows = [f"{time:%F %R},{40 + hour}" for hour, time in hours(24)]
    assert "twice" in site.refusal(site.save("time,power", *rows, *rows))


def test_a_clock_without_am_and_pm_is_not_to_be_sorted(site):
    message = site.refusal(site.save("time,power", *(f"{time:%F %I:%M},{hour}" for hour, time in hours(20, 1))))
    assert "12-hour" in message and "--sort" not in message


def test_a_period_that_could_be_an_offset_is_refused(site):
    path = site.save("time,power", "2026-03-16 06:00-07:00,1", "2026-03-17 06:00-07:00,2")
    assert "--time-format" in site.refusal(path)


@pytest.mark.parametrize("order", ["by machine", "by time", "staggered"])
@pytest.mark.parametrize("machines", [("cv01", "cv02"), ("cv02", "cv01")])
def test_two_machines_are_not_mixed(site, order, machines):
    late = timedelta(minutes=5 * (order == "staggered"))
    rows = [(time + late * (machine != "cv01"), machine, 40 + hour if machine == "cv01" else 7)
            for machine in machines for hour, time in hours(30)]
    path = site.save("time,machine,tag,value", *(f"{t:%F %R},{machine},power,{v}" for t, machine, v in
                                                 (rows if order == "by machine" else sorted(rows))))
    assert "--tag-column 'machine,tag'" in site.refusal(path)
    assert site.read(path, "--tag-column", "machine,tag", tag="cv01.power") == ramp(30)


def test_a_row_may_hold_several_values_of_one_machine(site):
    path = site.save("time,machine,power,load", *(f"{time:%F %R},{machine},{40 + hour + more},7"
                                                  for hour, time in hours(9)
                                                  for machine, more in [("cv01", 0), ("cv02", 100)]))
    assert "--tag-column 'machine'" in site.refusal(path)
    assert site.read(path, "--tag-column", "machine", tag="cv01.power") == ramp(9)


@pytest.mark.parametrize("cell, words", [(lambda v: f"{v} kW" if v % 2 else f"{v}000 W", "'W' and in 'kW'"),
                                         (lambda v: f"about {v}", "'about 40'"), (lambda v: f"{v}k", "'40k'"),
                                         (lambda v: "Störung" if v > 41 else v, "--missing")])
def test_losing_most_of_a_used_column_is_refused(site, cell, words):
    rows = [f"{time:%F %R},{cell(40 + hour)},{40 + hour}" for hour, time in hours(9)]
    assert words in site.refusal(site.save("time,power,load", *rows))
    assert site.read(site.save("time,unused,power", *rows)) == ramp(9)


@pytest.mark.parametrize("good, bad", [("Good", "Bad"), (192, 0)])
def test_a_wide_forms_value_may_have_its_quality_beside_it(site, good, bad):
    rows = [f"{time:%F %R},{40 + hour},{good if hour < 5 else bad},1" for hour, time in hours(9)]
    assert site.read(site.save("time,power,power_Quality,load", *rows)) == ramp(5)


def test_names_as_people_type_them(site):
    site.results(site.save("Sample ID,Time,Value", "S1,2026-03-16 06:00,0.4"))
    assert site.rows("lab")[0]["sample_id"] == "S1"
    path = site.save("time,tag,value", "2026-03-16 00:00,power,40", "2026-03-16 01:00,Power.,41")
    assert "'Power.' are left out" in run("-c", site.config, "import", path).stderr


@pytest.mark.parametrize("end", ["%R", "%H%M", "%H"])
def test_an_offset_that_moves_with_the_time_is_the_end_of_a_period(site, end):
    rows = [f"{time:%F %T}-{time + HOUR:{end}},{40 + hour}" for hour, time in hours(5, 5)]
    assert site.read(site.save("time,power", *rows)) == ramp(5, 5)


def test_an_offset_that_changes_with_the_clocks_is_one(site):
    path = site.save("time,power", "2026-03-16 01:00:00-05:00,46", "2026-03-16 03:00:00-04:00,47")
    assert site.read(path) == ramp(2, 6)


@pytest.mark.parametrize("header, row, words", [
    ("time,tag,value", lambda t: f"{t:%F %R},load,1\n,power,2", "no time"),
    ("tag,time,value", lambda t: f"{once(t, 'power')},{t:%F %R},1", "no tag"),
    ("Time,load,Time,power", lambda t: f"{t:%F %R},1,{t:%d %m %Y %R},2", "--time-format")])
def test_rows_are_not_lost_in_silence(site, header, row, words):
    assert words in site.refusal(site.save(header, *(row(time) for _, time in hours(30))))


def test_a_text_may_be_named_as_no_value(site):
    path = site.save("time,power", *(f"{time:%F %R},{'Störung' if hour else 40}" for hour, time in hours(9)))
    assert site.read(path, "--missing", "Störung") == ramp(1)


def test_a_product_with_a_unit_stays_text(site):
    assert list(site.read(site.save("time,power,grade", "2026-03-16 00:00,1,18 mm"), tag="grade").values()) == ["18 mm"]


@pytest.mark.parametrize("second", ["time,load,power", "time,speed,load"])
def test_a_second_header_with_other_columns_is_refused(site, second):
    rows = [f"{time:%F %R},1,2" for _, time in hours(8)]
    assert ":6: a header with other columns" in site.refusal(site.save("time,power,load", *rows[:4], second, *rows[4:]))


def test_a_name_that_says_utc_counts_unless_a_zone_is_given(tmp_path):
    site = Site(tmp_path, "Europe/Warsaw")
    path = site.save("Time (UTC),power", "2026-03-16 05:00,45")
    assert site.read(path) == ramp(1, 5)
    assert "2026-03-16 04:00:00" in site.read(path, "--timezone", "Europe/Warsaw")


def test_a_lab_sheet_may_give_each_date_once(tmp_path):
    site = Site(tmp_path, lab="{only: {Test: IB}}")
    path = site.save("Date,time,reported,Test,value", "16.03.2026,14:00,23:00,MOR,14 MPa", ",15:00,17:00,IB,0.41 MPa",
                     ",22:00,01:00,IB,0.42 MPa", ",02:00,04:00,IB,0.43 MPa", "17.03.2026,06:00,08:00,IB,0.44 MPa")
    site.config.write_text(site.config.read_text().replace("{only", "{columns: {time: [Date, time]}, only"))
    assert site.results(path) == [("03-16T15:00", 0.41), ("03-16T22:00", 0.42), ("03-17T02:00", 0.43),
                                  ("03-17T06:00", 0.44)]
    assert [row["reported"][5:13] for row in site.rows("lab")] == ["03-16T17", "03-17T01", "03-17T04", "03-17T08"]


def test_a_lab_sheet_by_production_days_is_not_read_a_day_early(site):
    rows = [f"{day}.03.2026,{cut},0.4" for day in (16, 17) for cut in ("10:00", "18:00", "02:00")]
    path = site.save("date,time,value", *rows)
    assert "--day-starts" in site.refusal("--lab", path)
    millwatch("-c", site.config, "import", "--lab", path, "--day-starts", "06:00")
    assert [row["time"][8:13] for row in site.rows("lab")] == ["16T10", "16T18", "17T02", "17T10", "17T18", "18T02"]


def test_compressed_files_are_read_or_named(site):
    text, path = b"time,power\n2026-03-16 00:00,40\n", site.folder / "packed"
    path.write_bytes(gzip.compress(text))
    assert site.read(path) == ramp(1)
    path.write_bytes(gzip.compress(text)[:-6])
    assert "not whole" in site.refusal(path)
    path.write_bytes(lzma.compress(text))
    assert "compressed with xz" in site.refusal(path)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("day/one.csv", text + b"2026-03-16 01:00,41\n")
    assert site.read(path) == ramp(2)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("day/two.csv", text)
    assert "2 files" in site.refusal(path)


@pytest.mark.parametrize("last, is_tag", [("Total,,", False), ("Total,0.3,", False), ("Summe,2,", False),
                                          ("total,,", True), ("Total,5,", True), ("Total,0.3,t", True)])
def test_a_tag_lists_total_is_no_tag(tmp_path, last, is_tag):
    (tmp_path / "tags.csv").write_text(f"name,valid_high,units\na,0.1,kg\nb,0.2,kg\n{last}\n")
    config = tmp_path / "site.yaml"
    config.write_text(f"state_dir: state\ntag_lists: [tags.csv]\ntags: {{twice: {{expr: 2 * {last.split(',')[0]}}}}}\n")
    assert millwatch("-c", config, "check") if is_tag else last.split(",")[0] in refusal("-c", config, "check")


@pytest.mark.parametrize("heading, is_found", [("CV02 Power [kW]", True), ("cv02.power (kW)", True),
                                               ("CV02 Power", True), ("CV02 Power [W]", False),
                                               ("CV03 Power [kW]", False)])
def test_the_tags_of_a_template_find_the_columns_that_a_historian_names(site, heading, is_found):
    site.config.write_text("""state_dir: state
timezone: UTC
lines: {cv01: {template: belt}, cv02: {template: belt}}
templates: {belt: {tags: {power: {units: kW}, load: {history: Belt scale}}}}
""")
    path = site.save(f"time,CV01 Belt scale,{heading}", *(f"{t:%F %R},{40 + k},{40 + k}" for k, t in hours(5)))
    assert site.read(path, tag="cv02.power") == (ramp(5) if is_found else {})
    assert site.stored("cv01.load") == ramp(5) and site.stored("cv02.load") == site.stored("cv01.power") == {}
