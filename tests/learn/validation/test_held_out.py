"""--held-out: the answers that the stated accuracy counts."""

import json
from pathlib import Path

import pandas as pd
import pytest

import treegen as library
from tests.support.commands import build, refused, snapshot, treegen
from tests.support.tables import machines, read, write
from tests.windows.support import build_logs, write_logs


def share_right(name="h.csv"):
    lines = read(name)
    return sum(line["class"] == line["prediction"] for line in lines) / len(lines)


@pytest.mark.parametrize(
    "more", [(), ("--trees", 5, "--max-leaves", 20), ("--rule", "load < 99: hot")]
)
def test_each_line_names_its_row_and_the_figure_is_their_share(more):
    rows = machines(300, noise=0.2)
    rows[7]["state"] = ""
    files = {"a.csv": write(rows[:100], "a.csv"), "b.csv": write(rows[100:], "b.csv")}
    figures = build("a.csv", "b.csv", "--held-out", "h.csv", *more)["validation"]
    lines = read("h.csv")
    assert list(lines[0]) == ["file", "line", "class", "prediction"]
    assert len({(line["file"], line["line"]) for line in lines}) == figures["rows"] == 299
    assert all(files[n["file"]][int(n["line"]) - 2]["state"] == n["class"] for n in lines)
    assert share_right() == figures["accuracy"] < 1


def test_windows_are_those_of_eval_and_include_the_hold():
    write_logs()
    figures = build_logs("--hold", 2, "--held-out", "h.csv")["validation"]
    first = [line for line in read("h.csv") if line["file"] == str(Path("logs/loud/0-0.csv"))]
    assert [int(line["line"]) for line in first] == [33, 65, 97, 129, 161]
    assert [line["prediction"] for line in first] == ["", *["loud"] * 4]
    assert figures["accuracy"] == share_right() == 0.8
    assert build_logs("--hold", 1)["validation"]["accuracy"] == 1


def test_a_single_recording_is_cut_between_the_windows_of_eval():
    write_logs(takes=1, samples=333)
    build_logs("--held-out", "h.csv")
    assert [int(line["line"]) for line in read("h.csv")] == list(range(33, 333, 32)) * 2


def test_an_up_to_date_model_is_validated_again_and_no_other_file_changes():
    write(machines(300, noise=0.2))
    build()
    write(machines(400, noise=0.2))
    stated, before = build()["validation"], snapshot()
    again = build("t.csv", "--held-out", "h.csv")
    assert (again["validation"], again["wrote"]) == (stated, ["h.csv"])
    assert share_right() == stated["accuracy"]
    assert {name: text for name, text in snapshot().items() if name != "h.csv"} == before


def test_the_folds_of_an_up_to_date_model_choose_their_own_window_again():
    write_logs(takes=2, samples=80)
    stated, before = build_logs(window="auto")["validation"], snapshot()
    assert build("logs", "--held-out", "h.csv")["validation"] == stated
    assert snapshot()["t.tree.json"] == before["t.tree.json"]


def test_it_replaces_only_its_own_table_and_never_joins_the_data():
    write_logs()
    words = ("build", "logs", "--label-from-folder", "--no-pictures", "--held-out")
    write("my,notes\n", "notes.csv")
    assert "not written by treegen" in refused(*words, "notes.csv")
    assert "lies in the data" in refused(*words, "logs/h.csv", "--force")
    assert "name of a file" in refused(*words, "-")
    assert "another file of this build" in refused(*words, "logs.h")
    assert "--check trains nothing" in refused(*words, "h.csv", "--check")
    assert "notes.csv" in refused(*words, "notes.csv/h.csv")
    treegen(*words, "notes.csv", "--force")
    treegen(*words, "notes.csv")
    assert len(read("notes.csv")) == 8 * 160


def test_a_class_stays_text_in_a_spreadsheet():
    write([row | {"state": "=1+1, " + row["state"]} for row in machines(100)])
    stated = build("t.csv", "--held-out", "h.csv")["validation"]["accuracy"]
    assert {line["class"][:6] for line in read("h.csv")} == {"'=1+1,"}
    assert share_right() == stated


def test_a_recipe_names_it_from_its_own_folder():
    Path("project").mkdir()
    write(machines(100), "project/t.csv")
    write('data = ["t.csv"]\nheld-out = "h.csv"\nno-pictures = true\n', "project/t.toml")
    built = json.loads(treegen("build", "project/t.toml", "--json").stdout)
    assert share_right("project/h.csv") == built["validation"]["accuracy"]
    treegen("build", "project/t.toml", "--check")


def test_the_library_has_the_same_table():
    write(machines(200, noise=0.2))
    model = library.train("t.csv", held_out="h.csv")
    assert model.held_out.to_dict("records") == pd.read_csv("h.csv").to_dict("records")
    model.save("m.json")
    assert library.load("m.json").held_out is None
