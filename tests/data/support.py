"""Reads tables as a build does, without training on them."""

import random
import re
import shlex
from pathlib import Path

from tests.support.tables import write
from treegen.data.dataset import build_dataset
from treegen.data.matching import read_for_training
from treegen.messages import Level, texts
from treegen.model.options import Options


def dataset(*paths, **given):
    options = Options.of(given)
    table = read_for_training([Path(each) for each in paths or ["t.csv"]], options, None)
    return build_dataset(table, options, None)


def notes(data):
    return texts(data.messages, Level.NOTE)


def attention(data):
    """What gets ATTENTION whatever the rules read."""
    return texts((each for each in data.messages if not each.if_read), Level.ATTENTION)


def if_read(data):
    """For each column, the ATTENTION that it gets if the rules read it."""
    return {each.column: each.text for each in data.messages if each.if_read}


def types(data):
    return {column.name: column.declared_type for column in data.schema.columns}


def cells(data, name):
    """Each row's value, in the dataset's order."""
    at = data.schema.index[name]
    keys, levels = data.coded[at]
    return [data.schema.columns[at].cell(int(key)) for key in keys[levels]]


def noise(rows, seed=0, centre=0.0):
    dice = random.Random(seed)
    return [round(dice.gauss(centre, 1), 3) for _ in range(rows)]


def halves(rows):
    return ["idle"] * (rows // 2) + ["busy"] * (rows - rows // 2)


def capture(name, centre=0.0, head="ax,ay\n", sep=",", rows=20):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    pairs = zip(noise(rows, name, centre), noise(rows, name + "y"), strict=True)
    return write(head + "".join(f"{x}{sep}{y}\n" for x, y in pairs), name)


def advised(message, option):
    """Each use of an option in a message, as a shell would split it."""
    value = r"(?: (?:'[^']*'|[^\s;]*[^\s;,.]))"
    takes_value = not option.startswith(("--skip", "--label-from", "--reset"))
    return [shlex.split(each) for each in re.findall(option + value * takes_value, message)]
