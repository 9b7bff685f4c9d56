"""Folders of captures, and classes from their paths."""

from pathlib import Path

import pytest

from tests.data.support import advised, capture, cells, dataset, notes, types
from tests.support.commands import build, refused, report
from tests.support.tables import write
from treegen.data.formats import captures

BY_NAME = "--label-from-filename"


def takes(*names, **form):
    for name in names:
        capture(f"logs/{name}", 5.0 * ("walk" in name), **form)


def test_a_folder_is_its_tables_at_any_depth_and_nothing_else():
    takes("a/walk/2.csv", "b/jump/LOG.TXT", "a/walk/1.csv")
    for name in ("README.txt", ".hidden.csv", "~$open.xlsx", "t.toml", "setup.jpg", ".git/x.csv"):
        Path("logs", name).parent.mkdir(exist_ok=True)
        write("not, a\ntable", f"logs/{name}")
    capture("logs/a/walk/meta/device.csv", head="property,value\n")
    for _ in range(2):  # the second time, its own files are there
        built = build("logs", "--label-from-folder", "--out", "logs")
        assert (built["rows"], built["classes"]) == (60, ["jump", "walk"])
        assert (
            "passed over 2 other files: logs/a/walk/meta/device.csv, logs/setup.jpg"
            in built["notes"]
        )
    assert report("eval", "logs/t.tree.json", "logs/b")["rows"] == 20


@pytest.mark.parametrize(
    ("names", "given", "option"),
    [
        (["walk/Raw Data.csv", "jump/Raw Data.csv"], [], "--label-from-folder"),
        (["walk/Raw Data.csv", "jump/Raw Data.csv"], [BY_NAME], "--label-from-folder"),
        (["walk/1.csv", "walk/2.csv", "jump/1.csv"], [BY_NAME], "--label-from-folder"),
        (["walk.csv", "jump.csv"], [], BY_NAME),
        (["walk.csv", "jump.csv"], ["--label-from-folder"], BY_NAME),
        (["walk1.csv", "walk2.csv", "jump1.csv"], [BY_NAME], "--label-pattern"),
        (["walk (2).csv", "walk.csv", "07_jump_2024-01-05.csv"], [], "--label-pattern"),
    ],
)
@pytest.mark.parametrize("head", ["ax,ay\n", ""], ids=["header", "no header"])
def test_the_first_error_offers_a_way_that_works(names, given, option, head):
    takes(*names, head=head)
    message = refused("build", "logs", *given)
    assert "--label " not in message
    assert build("logs", *advised(message, option)[0])["classes"] == ["jump", "walk"]


def test_numbered_names_can_stay_classes():
    takes("fan1.csv", "fan2.csv")
    assert build("logs", BY_NAME)["classes"] == ["fan1", "fan2"]
    takes("off.csv")
    assert len(build("logs", BY_NAME)["classes"]) == 3
    keep = advised(refused("build", "logs", BY_NAME, "--reset"), "--label-pattern")[-1]
    assert build("logs", *keep, "--reset")["classes"] == ["fan1", "fan2", "off"]


@pytest.mark.parametrize(
    ("pattern", "cause"), [("(", "not a regular"), ("walk", "a group"), ("(walk)", "logs/jump.csv")]
)
def test_a_pattern_that_gives_no_class(pattern, cause):
    takes("walk.csv", "jump.csv")
    assert cause in refused("build", "logs", "--label-pattern", pattern)


def test_captures_with_no_header_take_their_names_from_columns():
    takes("walk.csv", "jump.csv", head="")
    assert "3 names" in refused("build", "logs", BY_NAME, "--columns", "a,b,c")
    takes("walk.2.csv", head="up,side\n")
    built = build("logs", BY_NAME, "--columns", "up, side")
    assert (built["rows"], built["reads"]) == (60, ["up"])
    assert report("eval", "t.tree.json", "logs/jump.csv")["rows"] == 20
    takes("walk.3.csv", head="z,up\n")
    assert '"up" in another place' in refused("build", "logs", "--name", "t")


@pytest.mark.parametrize(
    ("head", "sep"),
    [
        ("A_X [mg] A_Y [mg] \n", "\t"),
        ("A_X [mg]   A_Y [mg]\n", "\t"),
        ("A_X [mg] A_Y [mg]\n", " "),
        ("A_X [mg],A_Y [mg]\n", "\t"),
        ("Logger 2.1\n\nA_X [mg] A_Y [mg]\n", "\t"),
    ],
)
def test_a_header_that_is_parted_otherwise_than_its_rows(head, sep):
    takes("walk.txt", "jump.txt", head=head, sep=sep)
    data = dataset("logs", label_from_filename=True)
    assert (list(types(data)), len(data.labels)) == (["A_X [mg]", "A_Y [mg]"], 40)


@pytest.mark.parametrize("head", ["", "ax,ay\n", "# taken at {}\nax,ay\r\n"])
def test_like_files_are_laid_out_once_and_keep_their_own_rows(head, monkeypatch):
    layouts, find_layout = [], captures.find_layout
    monkeypatch.setattr(captures, "find_layout", lambda *a: layouts.append(a) or find_layout(*a))
    Path("logs").mkdir()
    for at in range(30):
        rows = "".join(f"{at},{row * 7 % 5}\n" for row in range(3 + at % 4))
        end = ["", "\n", "# done\n", "9", '"1'][at % 5]
        write(head.format(at) + rows + end, f"logs/{'pq'[at % 2]}.{at:02}.csv")
    data = dataset("logs", label_from_filename=True)
    files = cells(data, data.schema.columns[0].name)
    assert sorted(files) == [at for at in range(30) for _ in range(3 + at % 4)]
    assert data.labels.tolist() == [at % 2 for at in files]
    assert len(layouts) == 1
    assert "12 torn" in notes(data)[0]


def test_an_error_in_one_of_many_files_names_its_own_line():
    takes("a.csv", "b.csv", "c.csv")
    write(capture("logs/b.csv").replace("\n", "\n\n7\n", 1), "logs/b.csv")
    assert "logs/b.csv, line 3: this row has 1 cell" in refused("build", "logs", BY_NAME)


def test_files_with_no_rows_are_passed_over():
    takes("jump.csv", "walk.csv")
    write("", "logs/jump.2.csv")
    write("ax,ay\n", "logs/stand.csv")
    built = build("logs", BY_NAME)
    assert built["classes"] == ["jump", "walk"]
    assert "2 files with no rows" in built["notes"][0]


@pytest.mark.parametrize(
    "folders",
    [
        ["walk", "walk2", "jump", "jump2"],
        ["walk-2027-01-04_12-00-00", "walk-2027-01-04_12-05-00", "jump-2027-01-04_12-09-00"],
        ["walk/take1", "walk/take2", "jump/take1"],
        ["walk/1", "walk/2", "jump/3"],
    ],
)
@pytest.mark.parametrize("given", [[], ["--label-from-folder"]])
def test_numbered_folders_are_takes(folders, given):
    takes(*(f"{folder}/Raw Data.csv" for folder in folders))
    patterns = advised(refused("build", "logs", *given), "--label-pattern")
    assert build("logs", *patterns[0])["classes"] == ["jump", "walk"]
    if given:
        classes = build("logs", *patterns[-1], "--reset")["classes"]
        assert set(map(str, classes)) == {folder.split("/")[-1] for folder in folders}


@pytest.mark.parametrize(
    ("folders", "files"),
    [
        (["speed1", "speed2"], ["a"]),
        (["fault1", "fault2", "normal"], ["a"]),
        (["inner_07", "inner_14", "outer_07", "outer_14"], ["take1", "take2"]),
    ],
)
def test_numbers_in_the_names_of_folders_may_tell_classes_apart(folders, files):
    takes(*(f"{folder}/{file}.csv" for folder in folders for file in files))
    assert dataset("logs", label_from_folder=True).schema.classes == folders


@pytest.mark.parametrize("drop", [None, ["--drop", "*t*"]])
def test_files_may_differ_in_columns_that_are_dropped(drop):
    Path("logs").mkdir()
    for name, extra in (("walk", "temp"), ("jump", "height")):
        rows = capture("t.csv", 9.0 * (name == "walk"), head="").replace("\n", ",20,1\n")
        write(f"ax,ay,{extra},az\n{rows}", f"logs/{name}.csv")
    drop = drop or [
        word for each in advised(refused("build", "logs", BY_NAME), "--drop") for word in each
    ]
    built = build("logs", BY_NAME, *drop)
    assert (built["rows"], built["reads"]) == (40, ["ax"])
    assert {"temp", "height"} == set(built["left_out"])
    assert report("eval", "t.tree.json", "logs")["accuracy"] == 1
