"""What a build says of the model that it writes."""

from types import SimpleNamespace

import pytest

from tests.review.models import voters
from treegen.cli.summary import _choices
from treegen.learn.fitted import Fitted, Offer


@pytest.mark.parametrize(("leaves", "mark"), [(5, "chosen"), (9, "what --fresh would choose")])
def test_an_offer_is_called_chosen_only_if_a_rebuild_wrote_it(leaves, mark):
    kept = voters(2)
    fitted = Fitted(None, kept, offers=[Offer(leaves, None, 0.9, chosen=True, trees=3)])
    _, (_, line) = _choices(SimpleNamespace(fitted=fitted, model=kept, old=kept, size=None))
    assert line.endswith(f"%  {mark}")
