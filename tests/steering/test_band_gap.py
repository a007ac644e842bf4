import numpy as np
import pytest

from topozoo import evaluators as ev
from topozoo.steering.physics import measure
from topozoo.steering.task import as_task


def test_the_final_check_solves_few_bands_and_scores_as_all_would():
    task, epoxy = as_task("band-gap"), abs(np.indices((16, 16)) - 7.5).max(0) > 6
    measured, _ = measure(task, epoxy, final=True)
    lower, upper = ev.bands(epoxy, task.materials, size=0.02, count=6, plane="strain").gaps[0]
    assert measured["band_edges"].shape == (2, 4)
    assert task.scores(measured) == pytest.approx([min(40e3 - lower, upper - 60e3) / 200], abs=0.05)


@pytest.mark.parametrize(("top", "close"), [(30e3, False), (39e3, True), (41e3, True), (50e3, False)])
def test_only_a_close_call_is_worth_the_finer_mesh(top, close):
    (goal,) = as_task("band-gap").objectives
    assert goal.is_close({"band_edges": np.array([[0, 90e3], [top, 95e3]])}) == close
