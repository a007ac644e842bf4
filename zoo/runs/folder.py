"""The folder that a command writes: new, or an unfinished run of the same recipe."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from topozoo.errors import InputError
from topozoo.runs.files import PARTIAL, read_record, remove, write_record

SUMMARY = "summary.json"
WORK = ".unfinished"  # holds the recipe, the lock and checkpoints until the summary is written
CLAIM, LOCK = "recipe.json", "lock"


@contextmanager
def run_folder(out: Path, recipe: dict[str, Any]) -> Iterator[Path]:
    """Claim `out` and yield the folder for its checkpoints. The run is finished once it has a summary."""
    work, claim = out / WORK, out / WORK / CLAIM
    if not is_main_process():
        yield work
        return
    if (out / SUMMARY).exists():
        raise InputError(f"{out} holds a finished run; choose another --out")
    if not claim.exists():
        require_empty(out, besides=WORK)
    is_new = not out.exists()
    work.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(work / LOCK).acquire(timeout=0)
    except Timeout:
        raise InputError(f"another process is running in {out}") from None
    try:
        with lock:
            for leftover in list(out.rglob(f"{PARTIAL}*")):
                remove(leftover)
            saved = read_record(claim)["recipe"] if claim.exists() and _holds_work(out) else {}
            if changed := _differences(saved, recipe):
                raise InputError(
                    f"{out} holds an unfinished run with another {', '.join(changed)}; "
                    "repeat its command to resume it, or choose another --out"
                )
            write_record(claim, {"recipe": recipe})
            yield work
    finally:
        if (out / SUMMARY).exists():
            remove(work)
        elif not _holds_work(out):
            remove(out if is_new else work)


def require_empty(out: Path, besides: str = "") -> None:
    if out.exists() and (not out.is_dir() or any(path.name != besides for path in out.iterdir())):
        raise InputError(f"{out} already holds other files; choose a new or empty folder")


def is_main_process() -> bool:
    """Known before a Trainer exists, from the variables that torchrun, SLURM and Lightning set."""
    return all(
        os.environ.get(name, "0") == "0" for name in ("RANK", "LOCAL_RANK", "NODE_RANK", "SLURM_PROCID")
    )


def _holds_work(out: Path) -> bool:
    return not set(out.rglob("*")) <= {out / WORK, out / WORK / CLAIM, out / WORK / LOCK}


def _differences(saved: dict[str, Any], asked: dict[str, Any]) -> list[str]:
    changed = []
    for key in saved.keys() & asked.keys():
        if (
            isinstance(saved[key], dict)
            and isinstance(asked[key], dict)
            and saved[key].keys() == asked[key].keys()
        ):
            changed += [f"{key}.{inner}" for inner in _differences(saved[key], asked[key])]
        elif saved[key] != asked[key]:
            changed.append(key)
    return sorted(changed)
