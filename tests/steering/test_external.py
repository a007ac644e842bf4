import json
import shlex
import subprocess
import sys
import time
from collections import Counter

import numpy as np
import psutil
import pytest

import topozoo
from topozoo.errors import InputError
from topozoo.steering.baselines import search_only
from topozoo.steering.journal import Journal

# Raises on 10% of its calls, returns NaN on 10% and hangs on 2%, by the call's number.
UNRELIABLE = """
import hashlib, sys, time
text = open(sys.argv[1]).read()
with open(sys.argv[2], "a+") as log:
    log.write(hashlib.sha1(text.encode()).hexdigest() + "\\n")
    log.flush()
    call = log.tell() // 41
if call % 10 == 3:
    raise RuntimeError("licence server down")
if call % 50 == 9:
    time.sleep(600)
print("result:", "nan" if call % 10 == 7 else text[: len(text) // 4].count("1"))
"""
SMALL = {"opening": 6, "batch": 6, "elite": 3}


def test_an_unreliable_command_killed_midway_loses_and_repeats_nothing(command, tiny, tmp_path):
    (tmp_path / "solve.py").write_text(UNRELIABLE)
    calls, out = tmp_path / "my calls.log", tmp_path / "run"
    line = shlex.join([sys.executable, "-S", str(tmp_path / "solve.py"), "{cell}", str(calls)])
    solver = {"command": line, "file": "csv", "workers": 2, "timeout": 1}
    task = {"maximize": "top", "evaluators": {"top": solver}}
    (tmp_path / "task.yaml").write_text(
        json.dumps(SMALL | {"prior": str(tiny), "budget": 62, "tune_steps": 1, "task": task})
    )

    process = subprocess.Popen(
        [sys.executable, "-m", "topozoo", "steer", tmp_path / "task.yaml", "--out", out]
    )
    while process.poll() is None and (not calls.exists() or len(calls.read_text().split()) < 25):
        time.sleep(0.005)
    children = psutil.Process(process.pid).children()
    process.kill()
    process.wait()
    psutil.wait_procs(children, 5)
    assert not command("steer", tmp_path / "task.yaml", "--out", out).failed

    entries = [json.loads(line) for line in (out / "calls-0.jsonl").read_text().splitlines()]
    started = sum("round" in entry for entry in entries)
    assert started - 2 <= len(calls.read_text().split()) <= started == 62
    assert json.loads((out / "summary.json").read_text())["evaluations"] == 62
    answered = set()
    for entry in entries:
        assert entry["cell"] not in answered
        answered |= {entry["cell"]} if "value" in entry else set()
    errors = Counter(entry["error"].split(":")[0] for entry in entries if "error" in entry)
    assert errors.keys() == {"RuntimeError", "it returned nan", "TimeoutError"}
    cells, scores = np.load(out / "designs.npz").values()
    assert scores.tolist() == cells[:, :64].sum((1, 2)).tolist()


def test_a_function_that_hangs_or_crashes_costs_only_its_call(prior, tmp_path):
    def solver(cell):
        import os

        with (tmp_path / "calls").open("a") as log:
            log.write("x")
            call = log.tell()
        time.sleep(600 * (call == 2))
        return os._exit(1) if call == 4 else cell[0].mean()

    task = topozoo.Task(minimize="edge", evaluators={"edge": {"function": solver, "timeout": 1}})
    result = search_only(prior, task, topozoo.Plan(budget=12, **SMALL))
    assert (tmp_path / "calls").stat().st_size == result.evaluations == 12
    assert sum(len(entry["proposed"]) for entry in result.history) == 10


def test_a_batched_function_beside_built_in_physics(prior):
    sizes = []

    def edges(cells):
        sizes.append(len(cells))
        return cells[:, 0].mean(1)

    evaluators = {"edge": topozoo.Evaluator(function=edges, batched=True)}
    task = topozoo.Task(maximize="edge", constraints="kx > 0.1", evaluators=evaluators)
    result = search_only(prior, task, topozoo.Plan(budget=24, **SMALL))
    assert sizes == [6, 6, 6] and result.scores[0] == result.cells[0, 0].mean() and result.reached


def test_when_every_call_fails_the_real_error_shows_and_a_mended_solver_can_start_again(tiny, tmp_path):
    calls, mended = [], False

    def solver(cell):
        calls.append(cell)
        return cell[0].mean() if mended else 1 / 0

    with pytest.raises(InputError, match=r"every call failed.*ZeroDivisionError"):
        topozoo.steer(tiny, solver, tmp_path, budget=24, opening=8, tune_steps=1)
    assert len(calls) == 12
    mended = True
    assert topozoo.steer(tiny, solver, tmp_path, budget=24, opening=8, tune_steps=1).evaluations == 24


def test_a_record_that_a_full_disk_cut_short_keeps_its_whole_entries(tmp_path):
    cells, calls, path = [np.eye(8, k=k, dtype=bool) for k in range(3)], [], tmp_path / "calls.jsonl"
    evaluators = {"area": topozoo.Evaluator(function=lambda cell: calls.append(cell) or cell.sum())}
    answers = Journal(evaluators, path).evaluate(cells, 0, 9)
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join([lines[0][:20], *lines[1:-1], lines[-1][:-5]]))
    assert Journal(evaluators, path).evaluate(cells, 0, 9) == answers and len(calls) == 4
    assert Journal(evaluators, path).evaluate(cells, 0, 9) == answers and len(calls) == 4
