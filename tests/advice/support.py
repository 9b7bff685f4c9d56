"""Takes advice from a message's text, and makes tables whose right model is known."""

import random
import re
import shlex

from tests.support.commands import report, treegen
from tests.support.tables import columns, write

ROWS = 60
LEVELS = random.Random(0).sample(range(100, 100 + 3 * ROWS, 3), ROWS)
STATES = ["high" if level >= 190 else "low" for level in LEVELS]
NOISE = [random.Random(at).randrange(50) for at in range(ROWS)]
AWKWARD = 'it\'s "$x" [m]'  # a name that needs quotes in a shell, and is no glob of itself
BUILD = ("build", "t.csv", "--no-pictures")
_VALUE = r"""(?:'[^']*'|"[^"]*"|[^\s;'"]*[^\s;,.)'"])+"""


def table(name="t.csv", **more):
    """The level tells the state. Further columns stand between the two, or replace either."""
    return write(columns(**{"level": LEVELS} | more | {"state": more.get("state", STATES)}), name)


def offered(message, *options):
    """Each use of these options with a value, as the words that a shell would make of it."""
    uses = re.findall(rf"(?<= )(?:{'|'.join(options)}) {_VALUE}", message)
    assert uses, message
    return [word for use in uses for word in shlex.split(use)]


def to_repeat(message):
    return shlex.split(re.search(r"repeat those that still apply: (.*)", message)[1])


def run_offered(message):
    """Runs the command that a message has in backticks."""
    return treegen(*shlex.split(re.search(r"`treegen (.*?)`", message)[1]))


def line_with(part, lines):
    (line,) = (each for each in lines if part in each)
    return line


def accuracy(data="t.csv", *words):
    return report("eval", "t.tree.json", data, *words)["accuracy"]
