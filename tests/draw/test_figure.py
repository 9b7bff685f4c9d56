import itertools
import math
from pathlib import Path

import matplotlib
import pytest
from matplotlib.figure import Figure

import treegen
from tests.review.models import voters
from tests.support.commands import ROOT, lacking, run
from tests.support.commands import treegen as cli
from tests.support.tables import AWKWARD_TEXTS, TENNIS, columns, machines, write
from treegen.draw import labels
from treegen.draw.canvas import fonts_for

MUSHROOMS = ROOT / "examples/mushrooms.csv"
MELONS = columns(纹理=["清晰", "稍糊", "模糊"] * 2, 好瓜=["是", "否", "Нет"] * 2)


def balanced(leaves, name="{}"):
    level = [name.format(f"class {at % 5}") for at in range(leaves)]
    while len(level) > 1:
        pairs = zip(level[::2], level[1::2], strict=False)
        column = name.format(f"x{len(level)}")
        level = [{column: {"< 1": a, ">= 1": b}} for a, b in pairs] + level[len(level) // 2 * 2 :]
    return treegen.from_dict(level[0])


MODELS = {
    "mushrooms": lambda: treegen.train(MUSHROOMS),
    "classic": lambda: treegen.train(MUSHROOMS, classic=True),
    "numbers": lambda: treegen.train(machines(100, noise=0.2), no_prune=True),
    "stated": lambda: treegen.train(machines(100), rule=["heat > 80 and door = no: not good"]),
    "forest": lambda: treegen.Classifier(voters(4)),
    "one leaf": lambda: treegen.from_dict("yes"),
    "long names": lambda: balanced(60, "{:W<40}"),
    "awkward": lambda: treegen.from_dict({"$x$": {text: text for text in AWKWARD_TEXTS}}),
}


def parts(figure, *roles):
    """The drawn extents of the artists with these roles."""
    if figure.stale:
        figure.canvas.draw()
    artists = [*figure.axes[0].patches, *figure.axes[0].texts]
    return [each.get_window_extent() for each in artists if each.get_label()[1:] in roles]


def texts(figure):
    return [text.get_text() for text in figure.axes[0].texts]


@pytest.mark.filterwarnings("ignore:no installed font", "ignore:Glyph")
@pytest.mark.parametrize("name", MODELS)
def test_nothing_overlaps_and_all_is_on_the_page(name):
    model = MODELS[name]()
    figure = model.plot()
    boxes = parts(figure, "test", "leaf", "legend")
    assert len(parts(figure, "leaf")) == model.leaves + len(model.model.stated)
    shrunk = [extent.padded(-0.5) for extent in boxes + parts(figure, "edge")]
    for first, second in itertools.combinations(shrunk, 2):
        assert not first.overlaps(second)
    for extent in boxes + parts(figure, "edge", "text"):
        assert all(figure.bbox.contains(*corner) for corner in extent.corners())
    for line, box in itertools.product(parts(figure, "text"), boxes):
        assert not box.overlaps(line) or (box.x0 <= line.x0 and line.x1 <= box.x1)
    assert min(text.get_size() for text in figure.axes[0].texts) >= 8.4


def test_nodes_show_rows_and_shares_and_missing_routes_are_marked():
    shown = texts(treegen.train(columns(x=[1.5, 9, 9, None] * 5, label=list("abbb") * 5)).plot())
    assert {"20 rows", "75% b", "25% a", "< 5.0", ">= 5.0, (missing)"} <= set(shown)
    assert "Missing values take the dashed edges." in shown


def test_a_huge_tree_is_cut_with_stubs_and_says_so():
    model = balanced(2500)
    figure = model.plot()
    assert 0 < len(parts(figure, "stub")) <= 150
    assert any(text.startswith("Cut to the top") for text in texts(figure))
    assert len(parts(model.plot(depth=2), "test")) == 3


def test_stated_rules_come_first_and_are_marked():
    shown = texts(MODELS["stated"]().plot())
    assert shown.index("stated") < shown.index("names a class")
    assert {"not good", "and door = no"} <= set(shown)


def test_only_the_first_of_many_trees_are_drawn():
    figure = treegen.Classifier(voters(900)).plot()
    assert len(parts(figure, "test", "leaf")) < 60
    assert {"tree 2", "+1 Q", "884 more trees"} <= set(texts(figure))


def test_a_number_reads_as_a_class_and_a_cost_is_named():
    rows = columns(x=[1.5] * 20 + [9.5] * 20, label=[0] * 20 + [0, 0, 0, 1] * 5)
    shown = texts(treegen.train(rows, label="label", cost=["1:0=10"]).plot())
    assert {"class 1", "25% class 1"} <= set(shown)
    assert shown.count("chosen by cost") == 1


@pytest.mark.parametrize("strength", [labels._PALEST, 1])
def test_ten_classes_are_told_apart(strength):
    shades = [bytes.fromhex(labels.colour(at, strength)[1:]) for at in range(10)]
    assert min(math.dist(*pair) for pair in itertools.combinations(shades, 2)) > 55 * strength


def test_it_draws_into_given_axes():
    figure = Figure()
    assert treegen.from_dict({"a": {0: "no", 1: "yes"}}).plot(figure.add_subplot()) is figure
    assert "yes" in texts(figure)


def test_other_scripts_find_an_installed_font():
    if not any(Path("/usr/share/fonts").rglob("wqy-microhei*")):
        lacking("fonts-wqy-microhei")
    assert fonts_for(["好瓜", "すいか", "арбуз"]).lacking == ""
    write(MELONS)
    assert cli("build", "t.csv").stderr == ""


def test_without_a_font_one_note_says_what_to_install(monkeypatch):
    monkeypatch.setattr("matplotlib.font_manager.findSystemFonts", list)
    write(MELONS)
    (note,) = cli("build", "t.csv", "--picture=png", "--picture=svg").stderr.splitlines()
    assert "fonts-wqy-microhei" in note


def test_no_date_or_user_setting_changes_a_picture(monkeypatch):
    write(TENNIS)
    kinds = ("png", "svg", "pdf")
    options = [f"--picture={kind}" for kind in kinds]
    cli("build", "t.csv", *options)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "figure.facecolor": "red"}):
        cli("emit", "t.tree.json", "--out", "again", *options)
    for kind in kinds:
        assert Path(f"again/t.{kind}").read_bytes() == Path(f"t.{kind}").read_bytes()


@pytest.mark.filterwarnings("ignore:no installed font")
@pytest.mark.parametrize("name", ["mushrooms", "one leaf", "awkward", "stated", "forest"])
def test_graphviz_draws_the_same_words_as_the_figure(name):
    from xml.etree import ElementTree

    model = MODELS[name]()
    write(model.emit("dot"), "t.dot")
    drawn = run("dot", "-Tsvg", "t.dot")
    elements = ElementTree.fromstring(drawn.stdout).iter("{http://www.w3.org/2000/svg}text")
    assert sorted(each.text.replace("\xa0", " ") for each in elements) == sorted(
        texts(model.plot())
    )
    assert not drawn.stderr
