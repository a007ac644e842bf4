import json
import shutil
from pathlib import Path

import pytest

import topozoo
from topozoo.errors import InputError

STORED = Path(__file__).parent / "stored"


def edit_config(**changes):
    def edit(folder):
        record = json.loads((folder / "config.json").read_text())
        (folder / "config.json").write_text(json.dumps(record | changes))

    return edit


DAMAGE = {
    "truncated": lambda folder: (path := folder / "model.safetensors").write_bytes(path.read_bytes()[:-9]),
    "git lfs pull": lambda folder: (folder / "model.safetensors").write_text(
        "version https://git-lfs.github.com"
    ),
    "has no config.json": lambda folder: (folder / "config.json").unlink(),
    "not valid JSON": lambda folder: (folder / "config.json").write_text("{"),
    "upgrade topozoo": edit_config(format=99),
    "no format version": edit_config(format=None),
    "of kind 'os.system'": edit_config(kind="os.system"),
    "over 1 MB": edit_config(padding="x" * 2**20),
    "does not describe": edit_config(config={"depth": 3}),
    "does not fit": edit_config(config={"width": 8 * 10**5}),
    "at most 100 layers": edit_config(kind="predictor", config={"depth": 10**9}),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_a_damaged_model_says_what_is_wrong(message, tmp_path):
    shutil.copytree(STORED / "format-1", tmp_path / "model")
    DAMAGE[message](tmp_path / "model")
    with pytest.raises(InputError, match=message):
        topozoo.from_pretrained(tmp_path / "model")


def test_a_mistyped_name_or_folder_is_not_looked_for_on_the_hub(hub, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("runs").mkdir()
    with pytest.raises(InputError, match="did you mean 'prior-4fold'"):
        topozoo.from_pretrained("prior-4fol")
    with pytest.raises(InputError, match="no model or folder"):
        topozoo.from_pretrained("runs/prior")
    assert not hub.requests


def test_saving_is_exact_and_spares_foreign_files(tmp_path):
    model = topozoo.Prior(width=8)
    for _ in range(2):
        model.save_pretrained(tmp_path / "model")
    assert topozoo.from_pretrained(tmp_path / "model").weights_hash() == model.weights_hash()
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(InputError, match="not a model's"):
        model.save_pretrained(tmp_path)
    assert (tmp_path / "README.md").read_text() == "mine"
