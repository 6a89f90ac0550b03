"""Workbooks from two independent writers, wherever a table is read."""
import io
import subprocess
import zipfile
from datetime import date, time

import openpyxl
import pytest
import xlsxwriter

from exports import Site, hours, ramp
from programs import BIN, millwatch

HISTORY = [["time", "power"], *([moment, 40 + hour] for hour, moment in hours(30))]


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def book(site, merges=(), **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
        for cells in merges:
            sheet.merge_cells(cells)
    workbook.save(site.folder / "book.xlsx")
    return site.folder / "book.xlsx"


@pytest.mark.parametrize("from_1904", [False, True])
@pytest.mark.parametrize("pattern", ["dd/mm/yyyy hh:mm", "[$-409]m/d/yy h:mm AM/PM;@", 22, 14, "General"])
def test_both_date_systems_in_any_format(site, from_1904, pattern):
    with xlsxwriter.Workbook(site.folder / "book.xlsx", {"date_1904": from_1904}) as workbook:
        sheet, stamp = workbook.add_worksheet(), workbook.add_format({"num_format": pattern})
        unit = workbook.add_format({"num_format": '0.0 "kWh/d"'})
        sheet.merge_range("A1:D1", 'Belt 1; "March",\nby hour')
        sheet.write_row("A3", ["time", "power"])
        for hour, moment in hours(30):
            sheet.write_datetime(3 + hour, 0, moment, stamp)
            sheet.write_formula(3 + hour, 1, f"=40+{hour}", unit, 40 + hour)
        sheet.write("F9", "a remark in the margin")
    assert site.read(site.folder / "book.xlsx") == ramp(30)


def test_options_for_text_files_do_not_change_a_workbook(site):
    path = book(site, data=[HISTORY[0], [HISTORY[1][0], 1.234]])
    options = ["--decimal", "comma", "--delimiter", ";", "--encoding", "UTF-16", "--dates", "mdy"]
    assert site.read(path, *options) == {"2026-03-16 00:00:00": "1.234"}


def test_a_percentage_is_read_as_it_is_shown(site):
    workbook = openpyxl.load_workbook(path := book(site, data=[HISTORY[0], [HISTORY[1][0], 0.07]]))
    workbook.active["B2"].number_format = "0.0%"
    workbook.save(path)
    assert list(site.read(path).values()) == ["7"]


def test_the_only_table_is_found_and_a_choice_is_asked_for(site):
    path = book(site, cover=[["Report"], ["By", "me"]], hidden=HISTORY[:5], data=HISTORY, spare=[])
    assert site.read(path) == ramp(30)
    path = book(site, March=HISTORY, April=[HISTORY[0], *([moment, 40 + hour] for hour, moment in hours(4, 30))])
    assert "--sheet" in site.refusal(path) and "March, April" in site.refusal(path, "--sheet", "May")
    assert site.read(path, "--sheet", "april") == site.read(f"{path}#March", f"{path}#April") == ramp(34)


def test_a_lab_sheet_with_merged_titles_and_dates(tmp_path):
    site = Site(tmp_path, lab="{reported_after: 4h, columns: {time: [Date, Cut], value: [IB 1, IB 2]}}")
    rows = [["Laboratory"], ["Date", "Cut", "IB", None, "Swelling"], [None, None, 1, 2, 1, 2],
            [date(2026, 3, 16), time(6, 10), 0.4, 0.5, 9, 11], [None, time(14), "0,42", 0.44, 9, 11]]
    path = book(site, ["A1:F1", "A2:A3", "B2:B3", "C2:D2", "E2:F2", "A4:A5"], lab=rows)
    assert site.results(path) == [("03-16T06:10", 0.45), ("03-16T14:00", 0.43)]


def test_a_merged_title_may_also_cover_the_specimens_mean(tmp_path):
    site = Site(tmp_path, lab="{reported_after: 4h, columns: {value: [IB 1, IB 2]}}")
    rows = [["time", "IB"], [None, 1, 2, "mean"], ["2026-03-16 06:10", 0.4, 0.5, 0.45]]
    assert site.results(book(site, ["A1:A2", "B1:D1"], lab=rows)) == [("03-16T06:10", 0.45)]


def test_a_formula_without_its_result_is_refused(site):
    assert "row 2, column 2 has a formula" in site.refusal(book(site, data=[HISTORY[0], [HISTORY[1][0], "=1+1"]]))
    with xlsxwriter.Workbook(site.folder / "book.xlsx") as workbook:
        workbook.add_worksheet().write_row("A1", ["2026-03-16", "=1+1"])
    assert "has a formula" in site.refusal(site.folder / "book.xlsx")


def test_a_workbook_that_is_cut_or_damaged_is_refused(site):
    whole = (path := book(site, data=HISTORY)).read_bytes()
    middle = zipfile.ZipFile(path).getinfo("xl/worksheets/sheet1.xml").header_offset + 300
    for damaged in [whole[:size] for size in range(4, len(whole), 397)] + [whole[:middle] + b"?" + whole[middle + 1:]]:
        path.write_bytes(damaged)
        assert "still being saved" in site.refusal(path)


@pytest.mark.parametrize("xml, words", [('<!DOCTYPE a [<!ENTITY b "c">]><a/>', "DOCTYPE"),
                                        ("<row><c><v>" + "1" * 2000000, "limit of 1 MB"),
                                        ('<row r="2000000"/>', "limit"),
                                        ('<row><c t="s"><v>9</v></c></row>', "damaged")],
                         ids=["entities", "long cell", "far row", "missing text"])
def test_a_sheet_past_the_limits_is_refused(site, xml, words):
    source = zipfile.ZipFile(io.BytesIO((path := book(site, data=HISTORY)).read_bytes()))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in source.namelist():
            archive.writestr(name, xml if name.endswith("sheet1.xml") else source.read(name))
    assert words in site.refusal(path)


def test_a_workbook_may_come_through_a_pipe(site):
    path = book(site, data=[HISTORY[0], *([moment, 40 + hour] for hour, moment in hours(4000))])
    subprocess.run([BIN / "millwatch", "-c", site.config, "import", "-"], input=path.read_bytes(), check=True)
    assert site.stored() == ramp(4000)


def test_a_tag_list_and_a_training_table(site):
    path = book(site, tags=[["name", "valid_high"], ["a", 1.234], ["b", 2]],
                trials=[["x", "y"], *([x, 2 * x] for x in range(40))])
    site.config.write_text("state_dir: state\ntag_lists: [book.xlsx#tags]\ntags: {c: {expr: a + b}}\n")
    millwatch("-c", site.config, "check")
    millwatch("train", path, "--sheet", "trials", "--target", "y", "--out", site.folder / "model.json")


def test_the_service_does_not_carry_the_libraries():
    libraries = subprocess.run(["ldd", BIN / "millwatchd"], capture_output=True, text=True, check=True).stdout
    assert "libc.so" in libraries and "libzip" not in libraries and "libexpat" not in libraries
