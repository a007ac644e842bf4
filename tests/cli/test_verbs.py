import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import topozoo


def test_help_and_list_import_nothing_heavy():
    script = (
        "import sys, topozoo.cli\n"
        "for words in ['--help'], ['steer', '--help'], ['list']: topozoo.cli.main(words)\n"
        "print({'torch', 'numba', 'matplotlib'} & set(sys.modules))"
    )
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert (
        out.endswith("set()\n") and "--task.volume" in out and "prior-8fold" in out and "thermal-min" in out
    )


def test_sample_writes_the_priors_cells(command, prior, tmp_path):
    assert not command(
        "sample", "prior-4fold", "--n", 3, "--volume", 0.4, "--seed", 2, "--out", tmp_path
    ).failed
    assert np.array_equal(np.load(tmp_path / "designs.npz")["cells"], prior.sample(3, 0.4, 2))
    assert Image.open(tmp_path / "samples.png").width > 3 * 128
    assert "finished run" in command("sample", "prior-4fold", "--out", tmp_path).err


def test_sample_resumes_and_draws_no_saved_cell_again(command, tiny, tmp_path, monkeypatch):
    expected, drawn, generate = topozoo.from_pretrained(tiny).sample(7)[2:], [], topozoo.Prior.generate

    def interrupted(self, rngs, **options):
        drawn.append(len(rngs))
        if len(drawn) == 2:
            raise KeyboardInterrupt
        return generate(self, rngs, **options)

    monkeypatch.setattr(topozoo.Prior, "generate", interrupted)
    monkeypatch.setattr("topozoo.runs.stacks.PART", 2)
    words = "sample", tiny, "--n", 5, "--first", 2, "--out", tmp_path
    assert command(*words).failed and "another seed" in command(*words, "--seed", 1).err
    assert not command(*words).failed and drawn == [2, 2, 2, 1]
    assert np.mean(np.load(tmp_path / "designs.npz")["cells"] == expected.numpy()) > 0.999


@pytest.mark.parametrize(
    "words, message", [("--volume 2", "between 0 and 1"), ("--n 0", "at least 1"), ("--steps 1", "2 or more")]
)
def test_sample_refuses_bad_options_and_writes_nothing(command, tmp_path, words, message):
    done = command("sample", "prior-4fold", *words.split(), "--out", tmp_path / "out")
    assert done.failed and message in done.err and not (tmp_path / "out").exists()
