"""Every bundled model, against what it gave when it was bundled.

After adding or retraining one, store its outputs with `python tests/hub/test_zoo.py NAME...`.
"""

import sys
from pathlib import Path

import numpy as np
import pytest

import topozoo
from topozoo.hub.files import BUNDLED, bundled_models

STORED = Path(__file__).parent / "stored"
MODELS = {**bundled_models(), "format-1": STORED / "format-1"}
DESIGNS = [[0.6, 3.4, 0.2], [1, 1, 0.1], [5, 0, 0.3]]
TARGETS = {"C11": 6.0, "C33": 9.0, "C44": 1.5}, {"kz": 30.0}, {"C33": 4.0}
OUTPUTS = {
    "prior": lambda model: model.sample(2, seed=7),
    "predictor": lambda model: model.predict(DESIGNS, "copper"),
    "classifier": lambda model: [model.probabilities(target) for target in TARGETS],
    "mdn": lambda model: [np.column_stack(model.mixture(target)) for target in TARGETS],
    "genn": lambda model: model.sample(1).flatten()[::11],
}


def outputs(name):
    model = topozoo.from_pretrained(MODELS[name])
    return np.asarray(OUTPUTS[model.kind](model))


@pytest.mark.parametrize("name", MODELS)
def test_every_model_gives_its_stored_outputs(name):
    found, stored = outputs(name), np.load(STORED / f"outputs/{name}.npz")["outputs"]
    assert found.shape == stored.shape
    assert np.isclose(found, stored, rtol=1e-3, atol=1e-4).mean() > 0.999


@pytest.mark.parametrize("name", bundled_models())
def test_every_cards_example_runs(name):
    card, example = (BUNDLED / name / "README.md").read_text(encoding="utf-8"), {}
    exec(card.split("```python")[1].split("```")[0], example)
    assert example["model"].source == name
    assert example["model"].provenance["metrics"] and example["model"].provenance["training"]


def test_the_zoo_fits_in_30_megabytes():
    assert sum(path.stat().st_size for path in BUNDLED.rglob("*")) < 30e6


def test_one_command_publishes_the_whole_zoo(hub, command, monkeypatch):
    monkeypatch.setattr(topozoo.Prior, "draw_pictures", lambda *_: [])  # seconds each, and tested elsewhere
    assert not command("publish", "zoo", "lab").failed
    assert command("list", "--hub").out.split() == [f"lab/{name}" for name in bundled_models()]
    for name in bundled_models():
        published, bundled = map(topozoo.from_pretrained, (f"lab/{name}", name))
        assert (
            published.weights_hash() == bundled.weights_hash() and published.provenance == bundled.provenance
        )
        assert f'from_pretrained("lab/{name}")' in hub.files(f"lab/{name}")["README.md"].decode()


if __name__ == "__main__":
    for name in sys.argv[1:]:
        np.savez_compressed(STORED / f"outputs/{name}.npz", outputs=outputs(name))
