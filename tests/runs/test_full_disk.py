import pytest

resource = pytest.importorskip("resource")


@pytest.mark.parametrize(
    ("words", "failing", "result"),
    [
        ("sweep --slopes 3 --volumes 2 --resolution 24 --jobs 1", "lattices.csv", "lattices.csv"),
        ("train lattice-predictor --model.width 8 --trainer.max_steps 3", "last.ckpt", "model.safetensors"),
        ("optimize cantilever --steps 4 --problem.resolution 20", "last.ckpt", "model/model.safetensors"),
    ],
)
def test_a_failed_write_is_named_and_the_same_command_then_finishes(
    command, tmp_path, words, failing, result
):
    whole, parts, usual = tmp_path / "whole", tmp_path / "parts", resource.getrlimit(resource.RLIMIT_FSIZE)
    assert not command(*words.split(), "--out", whole).failed
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, usual[1]))
    try:
        done = command(*words.split(), "--out", parts)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert f"{failing}: File too large" in done.err and not list(parts.rglob(f"*{failing}"))
    assert not command(*words.split(), "--out", parts).failed
    assert (parts / result).read_bytes() == (whole / result).read_bytes()
