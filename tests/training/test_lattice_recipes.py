import pytest

import topozoo


def first_metric(model):
    return float(next(iter(model.provenance["metrics"].values())).rstrip("%"))


@pytest.mark.parametrize(
    ("recipe", "steps", "floor"),
    [("lattice-predictor", 200, 0.9), ("lattice-classifier", 60, 99), ("lattice-mdn-copper", 200, 0.8)],
)
def test_each_recipe_learns_and_saves(tmp_path, recipe, steps, floor):
    small = {"model": {"width": 32, "learning_rate": 0.02}, "data": {"batch_size": 64}}
    model = topozoo.train(recipe, tmp_path, trainer={"max_steps": steps}, **small)
    assert first_metric(model) > floor
    assert topozoo.from_pretrained(tmp_path).weights_hash() == model.weights_hash()


@pytest.mark.parametrize("recipe", ["lattice-predictor", "lattice-classifier", "lattice-mdn-copper"])
def test_each_bundled_network_is_fine_tuned_in_mixed_precision(tmp_path, recipe):
    start, briefly = topozoo.from_pretrained(recipe), {"max_steps": 2, "precision": "bf16-mixed"}
    tuned = topozoo.train(recipe, tmp_path, start=recipe, trainer=briefly, data={"batch_size": 8})
    assert tuned.weights_hash() != start.weights_hash() and tuned.provenance["parent"] == recipe
    assert first_metric(tuned) == pytest.approx(first_metric(start), rel=0.01)


@pytest.mark.parametrize(
    ("start", "message"),
    [("lattice-mdn-copper", "in lattice-mdn-copper it is copper"), ("prior-4fold", "a prior")],
)
def test_a_start_must_fit_the_recipe(command, tmp_path, start, message):
    assert message in command("train", "lattice-mdn-steel", "--start", start, "--out", tmp_path).err
