"""What a build says of the model that it writes."""

import re

from tests.forest.tables import slanted
from tests.support.commands import report, treegen
from tests.support.tables import write


def test_an_offer_is_called_chosen_only_if_it_is_the_model_that_is_written():
    rows, marks = slanted(900), []
    for count in (300, 900):
        write(rows[:count])
        said = treegen("build", "t.csv", "--trees", 12, "--no-pictures").stdout
        ((leaves, mark),) = re.findall(r"(\d+) +- +[\d.]+% +(\w.*)", said)
        assert (mark == "chosen") == (int(leaves) == report("show", "t.tree.json")["leaves"])
        marks.append(mark)
    assert set(marks) == {"chosen", "what --fresh would choose"}
