"""Run folders as each format version wrote them, finished and not. They must open in every later release."""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest

import topozoo
from topozoo.errors import InputError
from topozoo.optimize import optimize

STEERING = {"budget": 12, "opening": 4, "batch": 4, "elite": 2, "tune_steps": 1, "tune_batch": 1}
TRAINING = {"model": {"width": 8}, "data": {"batch_size": 16}, "trainer": {"max_steps": 20}}
OPTIMIZING = {"steps": 30, "problem": {"resolution": 24}}


@pytest.fixture(autouse=True, params=["format-1"])
def stored(request, tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny, "tiny-prior")
    with tarfile.open(Path(__file__).parent / f"stored/{request.param}.tar.xz") as archive:
        archive.extractall(filter="data")


def test_a_finished_steering_run_is_read_and_never_overwritten(command):
    rows = json.loads(command("evaluate", "morphology", "steered/designs.npz", "--json").out)
    designs = json.loads(Path("steered/summary.json").read_text())["designs"]
    assert [row["volume"] for row in rows] == pytest.approx([design["volume"] for design in designs])
    with pytest.raises(InputError, match="finished run"):
        topozoo.steer("tiny-prior", "thermal-max", "steered", **STEERING)


def test_an_unfinished_steering_run_goes_on_from_its_elite(monkeypatch):
    rounds, advance = [], topozoo.Search.advance
    monkeypatch.setattr(topozoo.Search, "advance", lambda self: rounds.append(advance(self)))
    result = topozoo.steer("tiny-prior", "thermal-max", "steering", **STEERING)
    assert len(rounds) == len(result.history) - 1 > 0
    assert result.scores[0] > result.history[0]["elite"][0][0]


def test_an_unfinished_training_run_resumes_to_the_finished_ones_model(capsys):
    resumed, designs = topozoo.train("lattice-predictor", "training", **TRAINING), [[0.6, 3.4, 0.2]]
    assert " 10/20" in capsys.readouterr().err.split("Training")[1]
    assert np.allclose(
        resumed.predict(designs), topozoo.from_pretrained("trained").predict(designs), rtol=1e-3
    )


def test_a_finished_optimisation_opens_and_an_unfinished_one_resumes(capsys):
    model, summary = (
        topozoo.from_pretrained("optimized/model"),
        json.loads(Path("optimized/summary.json").read_text()),
    )
    assert np.array_equal(model.sample(1) > 0.5, np.load("optimized/designs.npz")["cells"][0])
    assert model.structure.analyse(model.cells).compliance[0] == pytest.approx(summary["compliance"])
    assert optimize("cantilever", "optimizing", **OPTIMIZING).volume == pytest.approx(0.4, abs=0.004)
    assert " 20/30" in capsys.readouterr().err.split("Training")[1]
