import json

import lightning
import numpy as np
import pytest

import topozoo
from topozoo.errors import InputError
from topozoo.models.genn import GeNN
from topozoo.optimize import Problem, discretise, optimize
from topozoo.optimize.evolution import Evolution
from topozoo.training.trainer import Saver


@pytest.mark.parametrize(("method", "recipe"), [("genn", "cantilever-3d"), ("simp", "michell")])
def test_a_run_writes_its_design_summary_report_and_model(method, recipe, command, tmp_path):
    words = [
        "optimize",
        recipe,
        "--method",
        method,
        "--steps",
        12,
        "--problem.resolution",
        40,
        "--out",
        tmp_path,
    ]
    done = command(*words, "--purpose", "<b>$x^$</b>")
    assert not done.failed, done.err
    arrays, summary = np.load(tmp_path / "designs.npz"), json.loads((tmp_path / "summary.json").read_text())
    model = topozoo.from_pretrained(tmp_path / "model")
    assert np.array_equal(arrays["cells"], [model.cells]) and arrays["density"].shape == model.cells.shape
    assert np.array_equal(model.sample(1) > 0.5, model.cells)
    assert summary["method"] == method and summary["weights"] == model.weights_hash()
    assert summary["compliance"] == pytest.approx(
        model.structure.analyse(model.cells).compliance[0], rel=1e-5
    )
    assert summary["volume"] == model.cells.mean() <= 0.4 and summary["evaluations"] > 12
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<b>" not in page and ("<canvas" in page) == ("3d" in recipe)
    assert "finished run" in command(*words).err
    with pytest.raises(InputError, match="past the limit"):
        model.sample(1000)


@pytest.mark.parametrize("options", [{}, {"method": "simp"}, {"preset": "paper"}])
def test_an_interrupted_run_resumes_to_the_same_design(options, plate, tmp_path, monkeypatch):
    stated = plate() if "preset" in options else plate(volume=None, max_deflection=0.12)
    whole, record, steps = optimize(stated, steps=30, **options), Evolution.on_train_batch_end, []

    def interrupt(self, trainer, *args):
        steps.append(trainer.global_step)
        if len(steps) == 17:
            raise KeyboardInterrupt
        record(self, trainer, *args)

    monkeypatch.setattr(Saver, "seconds", 0)
    monkeypatch.setattr(Evolution, "on_train_batch_end", interrupt)
    with pytest.raises(KeyboardInterrupt):
        optimize(stated, tmp_path, steps=30, **options)
    with pytest.raises(InputError, match="another seed"):
        optimize(stated, tmp_path, steps=30, seed=5, **options)
    resumed = optimize(stated, tmp_path, steps=30, **options)
    assert steps[15:19] == [16, 17, 17, 18] and resumed.evolution.compliances == whole.evolution.compliances
    assert np.array_equal(resumed.cells, whole.cells)


def test_a_saved_model_with_a_minimum_member_gives_the_same_surface(plate, tmp_path):
    model = optimize(plate(min_member=9, mirror="y"), steps=30).model
    model.save_pretrained(tmp_path)
    assert np.array_equal(topozoo.from_pretrained(tmp_path).sample(3), model.sample(3))


@pytest.mark.filterwarnings("ignore")
def test_any_trainer_fits_a_model(plate):
    model = GeNN.of(discretise(Problem(**plate())), steps=40)
    lightning.Trainer(accelerator="cpu", barebones=True).fit(model)
    assert model.global_step == 40 and model.cells.mean() == 0.4
