import struct

import pytest
from wandb.proto import wandb_internal_pb2

from topozoo.report import dashboard


def records(path):
    """A run's file is LevelDB's log format: 32 KiB blocks of chunks, each with a 7-byte header."""
    data, position, payload = path.read_bytes(), 7, b""
    while position + 7 <= len(data):
        if -position % 32768 < 7 and position % 32768:
            position += -position % 32768
        _, length, kind = struct.unpack_from("<IHB", data, position)
        payload, position = payload + data[position + 7 : position + 7 + length], position + 7 + length
        if kind in (1, 4):
            yield wandb_internal_pb2.Record.FromString(payload)
            payload = b""


def test_an_offline_run_logs_every_panel_of_the_dashboard(command, tiny, tmp_path):
    quick = "--budget 3 --elite 2 --tune_steps 5 --tune_batch 1 --stop_when null --task.transmission.points 9"
    words = [*quick.split(), "--task.maximize", "fractal_dimension", "--prior", tiny, "--wandb", "offline"]
    assert not command("steer", "vibration-dual", *words, "--out", tmp_path / "steer").failed
    for verb, recipe, quick in (
        ("optimize", "cantilever", "--steps 5 --problem.resolution 30"),
        (
            "train",
            "prior-8fold",
            "--model.width 8 --data.per_family 1 --data.families [truss] --trainer.max_steps 10 --samples 2",
        ),
    ):
        assert not command(
            verb, recipe, *quick.split(), "--wandb", "offline", "--out", tmp_path / verb
        ).failed
    runs = [list(records(path)) for path in tmp_path.glob("*/wandb/offline-run-*/*.wandb")]
    logged = {
        item.key or item.nested_key[0] for run in runs for record in run for item in record.history.item
    }

    panels = [panel for section in dashboard.workspace("ada", "topozoo").sections for panel in section.panels]
    keys = [getattr(panel, name, None) for panel in panels for name in ("y", "media_keys", "x", "table_name")]
    shown = {
        getattr(key, "name", key)
        for each in keys
        if each
        for key in (each if isinstance(each, list) else [each])
    }
    assert len(shown) >= 12 and shown <= logged
    assert len(runs) == 3
    for run in runs:
        assert "seed" in {item.key for record in run for item in record.run.config.update}
        (model,) = [record.artifact for record in run if record.artifact.type == "model"]
        assert "model.safetensors" in {entry.path for entry in model.manifest.contents}


@pytest.mark.filterwarnings("ignore")
def test_an_outage_falls_back_to_offline(tmp_path, monkeypatch, capsys):
    import wandb

    from topozoo.report.tracking import open_logger

    def init(real=wandb.init, **options):
        if options.get("mode") != "offline" and not calls:
            calls.append(options)
            raise wandb.errors.CommError("timed out")
        return real(**options)

    calls = []
    monkeypatch.setattr(wandb, "init", init)
    logger = open_logger(True, tmp_path, "steer", {})
    assert logger.experiment.offline and "logged offline" in capsys.readouterr().err
    logger.experiment.finish()
