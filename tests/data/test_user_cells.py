import numpy as np
from PIL import Image

from topozoo.data.user_cells import training_cells

CROSS = abs(np.indices((256, 256)) - 127.5).min(0) < 30


def test_a_folder_as_people_keep_one(tmp_path, capsys):
    (tmp_path / ".ipynb_checkpoints").mkdir()
    for name in ("a.gif", ".ipynb_checkpoints/a.png"):
        Image.fromarray(~CROSS).save(tmp_path / name)
    Image.fromarray(CROSS.astype(np.uint16) * 65535).save(tmp_path / "zero-is-white.tif", tiffinfo={262: 0})
    np.save(tmp_path / "channel-first.npy", np.stack([CROSS] * 2)[:, None])
    np.save(tmp_path / "channel-last.npy", np.stack([CROSS] * 2)[..., None])
    (tmp_path / "properties.csv").write_text("id,k\n1,0.3\n2,0.4\n")
    assert np.array_equal(training_cells(tmp_path, "8fold"), [CROSS] * 6)
    notes = capsys.readouterr().err
    assert "1 left out as unreadable" in notes and "properties.csv" in notes and "connected" not in notes


def test_a_picture_with_a_margin_is_pointed_out(tmp_path, capsys):
    Image.fromarray(~np.pad(CROSS, 20)).save(tmp_path / "figure.png")
    assert len(training_cells(tmp_path, "8fold")) == 1
    assert "1 kept but not connected" in capsys.readouterr().err
