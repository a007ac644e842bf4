import copy
import itertools
import json
import subprocess
import sys
import time

import lightning
import numpy as np
import psutil
import pytest
import reference
import torch

import topozoo
from topozoo import evaluators as ev
from topozoo.geometry.difference import distinct
from topozoo.steering.baselines import BASELINES, search_only
from topozoo.steering.task import as_task

QUICK = {"budget": 24, "opening": 6, "batch": 4, "elite": 3, "tune_steps": 1, "tune_batch": 2}
QUICK_WORDS = [word for name, value in QUICK.items() for word in (f"--{name}", str(value))]


def is_printable(cells, volume, width=5):
    sound = ev.connected(cells) & (ev.min_width(cells) >= width)
    return sound.all() and abs(cells.mean((1, 2)) - volume).max() < 1e-3


def test_the_command_matches_the_papers_tensor(command, prior, tmp_path):
    options = "--budget 330 --opening 24 --elite 4 --tune_steps 1 --tune_batch 1".split()
    done = command("steer", "auxetic-4fold", *options, "--out", tmp_path)
    assert not done.failed and "report.html" in done.out
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "designs.npz",
        "prior",
        "report.html",
        "summary.json",
    ]

    cells, scores = np.load(tmp_path / "designs.npz").values()
    assert is_printable(cells, 0.5) and len(distinct(cells)) == len(cells) and (np.diff(scores) >= 0).all()
    target = np.array([[0.9117, -0.1595, 0], [-0.1595, 0.2279, 0], [0, 0, 0.08]])
    bulk, shear = 8.33, 3.86
    young, poisson = 9 * bulk * shear / (3 * bulk + shear), (3 * bulk - 2 * shear) / (6 * bulk + 2 * shear)
    error = 100 * abs(reference.stiffness(cells[0], young, poisson, "strain") - target).mean() / 0.9117
    assert error < 0.043 and error == pytest.approx(scores[0], abs=1e-4)

    summary = json.loads((tmp_path / "summary.json").read_text())
    assert 300 < summary["evaluations"] <= 330 and summary["format"] == 1 and summary["reached"]
    assert summary["weights"] == prior.weights_hash() != summary["steered_weights"]
    assert topozoo.from_pretrained(tmp_path / "prior").weights_hash() == summary["steered_weights"]
    assert "finished run" in command("steer", "auxetic-4fold", *options, "--out", tmp_path).err


def test_the_short_way_is_the_callback(tiny):
    prior = topozoo.from_pretrained(tiny)
    before = prior.weights_hash()
    result = topozoo.steer(prior, "auxetic-8fold", **QUICK)
    steerer, by_hand = topozoo.Steerer("auxetic-8fold", **QUICK), copy.deepcopy(prior)
    quiet = {"logger": False, "enable_checkpointing": False, "accelerator": "cpu"}
    lightning.Trainer(callbacks=[steerer], max_epochs=-1, gradient_clip_val=0.5, **quiet).fit(by_hand)
    assert np.array_equal(steerer.result.cells, result.cells) and result.evaluations <= 24
    assert by_hand.weights_hash() == result.prior.weights_hash() != before == prior.weights_hash()


def test_fine_tuning_moves_the_samples_towards_a_callable(tiny):
    prior = topozoo.from_pretrained(tiny)

    def middle(cell):
        return cell[64:192, 64:192].mean()

    result = topozoo.steer(prior, middle, budget=70, opening=16, batch=8, elite=4, learning_rate=3e-3)
    before, after = (
        np.mean([middle(cell) for cell in each.sample(8).numpy()]) for each in (prior, result.prior)
    )
    assert (
        after > before + 0.15
        and result.scores[0] == middle(result.cells[0])
        and is_printable(result.cells, 0.5)
    )


def test_the_papers_loop_keeps_the_top_raw_samples(prior):
    result = topozoo.steer(
        prior, {"maximize": "kx"}, loop="paper", elite=3, budget=16, tune_steps=2, tune_batch=2
    )
    assert [entry["evaluations"] for entry in result.history] == [6, 12]
    proposed = sorted((scores for entry in result.history for scores in entry["proposed"]), reverse=True)
    assert result.history[-1]["elite"] == proposed[:3] and is_printable(result.cells, 0.5)


@pytest.mark.parametrize(
    "hook, call", [("on_train_batch_start", 1), ("on_train_batch_start", 4), ("on_train_end", 1)]
)
def test_ctrl_c_loses_no_finished_round(hook, call, tiny, tmp_path, monkeypatch):
    options, calls, real = QUICK | {"tune_steps": 2}, itertools.count(1), getattr(topozoo.Steerer, hook)
    whole = topozoo.steer(tiny, "thermal-max", **options)

    def interrupting(*args, **kwargs):
        if next(calls) == call:
            raise KeyboardInterrupt
        real(*args, **kwargs)

    monkeypatch.setattr(topozoo.Steerer, hook, interrupting)
    monkeypatch.setattr("topozoo.steering.run.render_report", lambda *_: "")
    with pytest.raises(KeyboardInterrupt):
        topozoo.steer(tiny, "thermal-max", tmp_path, **options)
    saved = torch.load(tmp_path / ".unfinished/last.ckpt", weights_only=True)["callbacks"]["Steerer"]
    assert len(saved["history"]) == (len(whole.history) if hook == "on_train_end" else (call + 1) // 2)
    resumed = topozoo.steer(tiny, "thermal-max", tmp_path, **options)
    assert resumed.history == whole.history and resumed.prior.weights_hash() == whole.prior.weights_hash()


def test_a_killed_run_of_two_processes_resumes_to_the_same_result(tiny, tmp_path):
    def start(out):
        options = ["--prior", tiny, "--trainer.devices", "2", "--trainer.accelerator", "cpu"]
        words = [
            sys.executable,
            "-m",
            "topozoo",
            "steer",
            "thermal-max",
            *QUICK_WORDS,
            *options,
            "--out",
            out,
        ]
        return subprocess.Popen(words, stderr=subprocess.PIPE)

    def finish(out):
        process = start(out)
        assert not process.wait(), process.stderr.read()
        summary = json.loads((out / "summary.json").read_text())
        return {key: summary[key] for key in ("designs", "evaluations", "steered_weights")}

    process, checkpoint, versions = start(tmp_path / "parts"), tmp_path / "parts/.unfinished/last.ckpt", set()
    while len(versions) < 2 and process.poll() is None:
        versions |= {checkpoint.stat().st_mtime_ns} if checkpoint.exists() else set()
        time.sleep(0.01)
    for each in [*psutil.Process(process.pid).children(), process]:
        each.kill()
    process.wait()
    rounds = torch.load(checkpoint, weights_only=True)["callbacks"]["Steerer"]
    assert 2 <= len(rounds["history"]) < 4 and len(rounds["seen"]) == rounds["history"][-1]["evaluations"]
    alone = topozoo.Search(as_task("thermal-max"), topozoo.Plan(**QUICK), topozoo.from_pretrained(tiny))
    alone.advance()
    assert np.allclose(alone.history[0]["proposed"], rounds["history"][0]["proposed"], rtol=1e-3)
    assert finish(tmp_path / "parts") == finish(tmp_path / "whole")


def test_constraints_ranges_and_real_units(prior):
    task = topozoo.Task(
        material="steel",
        cell_mm=10,
        wall_mm=0.4,
        volume=(0.3, 0.6),
        minimize="volume",
        constraints=["kx > 4", "Ey > 30e9"],
    )
    result = search_only(prior, task, topozoo.Plan(budget=80, opening=10, batch=6, elite=3))
    cell, steel = result.cells[0], ev.MATERIALS["steel"]
    assert result.reached and cell.mean() < 0.45 and ev.min_width(cell) * 10 / 256 >= 0.4
    assert (
        ev.conductivity(cell, steel)[0, 0] > 4 and 1 / np.linalg.inv(ev.stiffness(cell, steel))[1, 1] > 30e9
    )


def test_a_front_of_two_objectives(command, tiny, tmp_path):
    options = "--budget 90 --opening 8 --batch 16 --tune_steps 1".split()
    assert "Pareto front" in command("steer", "morphology", *options, "--prior", tiny, "--out", tmp_path).out
    cells, scores = np.load(tmp_path / "designs.npz").values()
    assert np.allclose(scores, np.c_[ev.fractal_dimension(cells), ev.min_width(cells)])
    assert json.loads((tmp_path / "summary.json").read_text())["front"] >= 4 and scores[:, 0].max() > 1.3


def test_a_start_design_is_improved(prior):
    start = np.hypot(*np.indices((64, 64)) - 31.5) > 25.5
    result = search_only(prior, as_task({"maximize": "Gxy"}), topozoo.Plan(start=start, **QUICK))
    opening = result.history[0]["proposed"]
    assert opening == [[pytest.approx(ev.stiffness(start, ev.Material(1, 0.3))[2, 2], rel=0.08)]]
    assert result.scores[0] > 1.1 * opening[0][0]


def test_an_unreachable_task_is_reported_as_missed(command, tiny, tmp_path):
    (tmp_path / "task.yaml").write_text(
        "purpose: <b>mine</b>\ntask:\n  target: {Ex: 2}\n  constraints: kx > 0.9\n"
    )
    done = command("steer", tmp_path / "task.yaml", *QUICK_WORDS, "--prior", tiny, "--out", tmp_path / "run")
    assert done.failed and done.out.startswith("Missed") and "0.9 < kx" in done.err
    assert not json.loads((tmp_path / "run/summary.json").read_text())["reached"]
    page = (tmp_path / "run/report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;mine" in page and "<b>" not in page


@pytest.mark.parametrize("name", BASELINES)
def test_baselines_keep_to_the_task_and_the_budget(name):
    task = as_task({"maximize": "kx + ky", "volume": 0.45})
    budget = 40 if name == "density_optimisation" else 12
    result = BASELINES[name](topozoo.from_pretrained("prior-8fold"), task, budget, 0)
    assert result.evaluations <= budget and is_printable(result.cells, 0.45)
    assert result.scores[0] == pytest.approx(
        np.trace(ev.conductivity(result.cells[0], task.material)), rel=1e-4
    )
