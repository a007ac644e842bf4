import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from symmetries import has_symmetry

import topozoo
from topozoo.data.families import FAMILIES
from topozoo.errors import InputError
from topozoo.models.prior import Prior
from topozoo.training.trainer import Saver

TINY = {
    "model": {"width": 8},
    "data": {"per_family": 2, "batch_size": 4, "families": ["truss"]},
    "samples": 0,
}


def loss(prior, cell):
    fields = torch.from_numpy(prior.canvas.encode(cell))[None, None]
    noisy = fields + torch.from_numpy(prior.canvas.noise(np.random.default_rng(0)))
    return ((prior(noisy, torch.ones(1, 1, 1, 1)) - fields) ** 2).mean().item()


def test_the_papers_preset_trains_and_samples_at_reduced_width(tmp_path):
    shape, data = {"preset": "paper", "width": 8}, TINY["data"] | {"batch_size": 1}
    topozoo.train("prior-8fold", tmp_path, model=shape, data=data, samples=0, trainer={"max_steps": 8})
    prior = topozoo.from_pretrained(tmp_path)
    cell = prior.sample(1, sampler="ddim")[0].numpy()
    assert has_symmetry(cell, "8fold") and abs(cell.mean() - 0.5) < 1e-3
    torch.manual_seed(0)
    assert loss(prior, cell) < loss(Prior("8fold", "paper", width=8), cell)
    calm, wild = (prior.sample(1, steps=4, noise_scale=scale) for scale in (1, 1.5))
    assert has_symmetry(wild[0].numpy(), "8fold") and not torch.equal(calm, wild)


def test_fine_tuning_on_own_cells_learns_them(command, prior, tmp_path):
    row, col = np.indices((256, 256))
    cell = (abs(row % 64 - 31.5) < 10) | (abs(col % 128 - 63.5) < 20)
    np.savez(tmp_path / "mine.npz", cells=cell[None])
    options = "--start prior-4fold --trainer.max_steps 12 --data.batch_size 2 --samples 2".split()
    done = command(
        "train", "finetune", "--data.cells", tmp_path / "mine.npz", *options, "--out", tmp_path / "out"
    )
    assert not done.failed and "Connected and at least 5 pixels thick" in done.out
    tuned = topozoo.from_pretrained(tmp_path / "out")
    assert loss(tuned, cell) < 0.9 * loss(prior, cell)
    assert f"at volume {cell.mean():.2f}" in done.out and tuned.provenance["volume"] == round(cell.mean(), 2)
    assert tuned.provenance["parent"] == "prior-4fold" and len(tuned.provenance["training"]) == 3


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    recipe = TINY | {"trainer": {"max_steps": 6}}
    whole = topozoo.train("prior-4fold", tmp_path / "whole", **recipe)
    monkeypatch.setattr(Saver, "seconds", 0)
    steps, step = [], Prior.training_step

    def interrupted(self, batch, index):
        steps.append(self.global_step)
        if steps == [0, 1, 2, 3]:
            raise KeyboardInterrupt
        return step(self, batch, index)

    monkeypatch.setattr(Prior, "training_step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        topozoo.train("prior-4fold", tmp_path / "parts", **recipe)
    resumed = topozoo.train("prior-4fold", tmp_path / "parts", **recipe)
    assert steps == [0, 1, 2, 3, 3, 4, 5] and resumed.weights_hash() == whole.weights_hash()
    assert json.loads((tmp_path / "parts/summary.json").read_text())["weights"] == whole.weights_hash()


def test_a_users_family_in_mixed_precision(tmp_path, monkeypatch):
    monkeypatch.setitem(FAMILIES, "frames", None)

    @topozoo.family
    def frames(rng, symmetry):
        return abs(np.indices((100, 100)) - 49.5).max(0) > rng.uniform(30, 42)

    recipe, types, step = TINY | {"data": TINY["data"] | {"families": ["frames"]}}, set(), Prior.training_step

    def watched(self, batch, index):
        with self.network.stem.register_forward_hook(lambda *call: types.add(call[-1].dtype)):
            return step(self, batch, index)

    monkeypatch.setattr(Prior, "training_step", watched)
    model = topozoo.train(
        "prior-4fold", tmp_path, **recipe, trainer={"max_steps": 2, "precision": "bf16-mixed"}
    )
    assert "frames" in model.provenance["training"][0] and model.network.head.weight.abs().max() > 0
    assert types == {torch.bfloat16} and model.network.head.weight.dtype == torch.float32


def test_a_family_without_the_priors_symmetry_is_refused(tmp_path, monkeypatch):
    def lopsided(rng, symmetry):
        return np.indices((256, 256)).min(0) < 80

    monkeypatch.setitem(FAMILIES, "lopsided", lopsided)
    with pytest.raises(InputError, match="'lopsided' drew a cell that is not of 4fold symmetry"):
        topozoo.train("prior-4fold", tmp_path, **TINY | {"data": TINY["data"] | {"families": ["lopsided"]}})


TWO_PROCESSES = """
import contextlib, torch, topozoo
from topozoo.training.trainer import Saver

def train(out):
    data = {"per_family": 2, "batch_size": 2, "families": ["truss"]}
    hardware = {"max_steps": 5, "devices": 2, "accelerator": "cpu", "accumulate_grad_batches": 2}
    return topozoo.train("prior-4fold", out, model={"width": 8}, data=data, samples=0, trainer=hardware)

def failing(self, batch, index):
    steps.append((self.global_step, batch["seed"].item()))
    assert len(steps) != 17, "the node went down"
    return step(self, batch, index)

steps, step, Saver.seconds = [], topozoo.Prior.training_step, 0
topozoo.Prior.training_step, topozoo.Prior.draw_pictures = failing, lambda *_: []
whole = train("whole")
with contextlib.suppress(AssertionError):
    train("parts")
resumed = train("parts")
torch.save([steps, whole.weights_hash(), resumed.weights_hash()], f"rank-{torch.distributed.get_rank()}")
torch.distributed.barrier()
"""


def test_two_processes_learn_different_batches_and_resume_to_the_same_weights(tmp_path):
    (tmp_path / "script.py").write_text(TWO_PROCESSES)
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, check=True, timeout=600)
    (steps, *hashes), (other_steps, *other_hashes) = (
        torch.load(tmp_path / f"rank-{rank}") for rank in (0, 1)
    )
    assert steps[10:17] == steps[:7] and steps[17:] == steps[6:10] and not set(steps) & set(other_steps)
    assert {*hashes, *other_hashes} == {topozoo.from_pretrained(tmp_path / "parts").weights_hash()}


@pytest.mark.parametrize(
    "options, message",
    [
        ("prior-4fold --data.families [trus]", "did you mean 'truss'"),
        ("prior-4fold --start prior-8fold", "in prior-8fold it is 8fold"),
        ("prior-4fold --trainer.max_steps 0", "trainer.max_steps"),
        ("finetune", "nothing to train on"),
    ],
)
def test_bad_recipes(command, tmp_path, options, message):
    done = command("train", *options.split(), "--out", tmp_path / "out")
    assert done.failed and message in done.err
