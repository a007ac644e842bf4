import numpy as np
import pytest

import topozoo
from topozoo import evaluators as ev
from topozoo.steering.physics import measure
from topozoo.steering.task import as_task


def test_the_final_check_solves_few_bands_and_scores_as_all_would():
    task, epoxy = as_task("band-gap"), abs(np.indices((16, 16)) - 7.5).max(0) > 6
    measured, _ = measure(task, epoxy, final=True)
    lower, upper = ev.bands(epoxy, task.materials, size=0.02, count=6, plane="strain").gaps[0]
    assert measured["band_edges"].shape == (2, 4)
    assert task.scores(measured) == pytest.approx([min(40e3 - lower, upper - 60e3) / 200], abs=0.05)


@pytest.mark.parametrize(("reach", "finished"), [(1.01, False), (1.1, True)])
def test_the_search_does_not_stop_on_a_close_call(prior, reach, finished):
    task, epoxy = as_task("band-gap"), abs(np.indices((256, 256)) - 127.5).max(0) > 100
    low = reach * measure(task, epoxy)[0]["band_edges"][1, 2]
    task = as_task(task.model_dump() | {"band_gap": (low, 1.2 * low), "volume": epoxy.mean()})
    search = topozoo.Search(task, topozoo.Plan(stop_when=1), prior)
    search.advance([epoxy])
    assert search.finished == finished
