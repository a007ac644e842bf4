"""Writing files so that a kill or a full disk never leaves half of one."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from topozoo.errors import InputError

FORMAT_VERSION = 1  # of saved models and run folders
PARTIAL = ".partial-"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes the file `path` once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{PARTIAL}{os.getpid()}-{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.errno:  # a full disk names no file, or else the scratch one
            error.filename = str(path)
        raise
    finally:
        remove(scratch)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_arrays(path: Path, **arrays: Any) -> None:
    with atomic(path) as scratch:
        np.savez_compressed(scratch, **arrays)


def write_record(path: Path, record: dict[str, Any]) -> None:
    """JSON with the format version."""
    write_text(path, json.dumps({"format": FORMAT_VERSION, **record}, indent=2) + "\n")


def read_record(path: Path, limit: int = 2**20) -> dict[str, Any]:
    """JSON that `write_record` wrote, in this format version or an older one."""
    if path.stat().st_size > limit:
        raise InputError(f"{path} is over {limit / 2**20:g} MB, so topozoo did not write it")
    try:
        record = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON ({error}); restore it from its source") from None
    if not isinstance(record, dict) or not isinstance(record.get("format"), int):
        raise InputError(f"{path} has no format version, so topozoo did not write it")
    if record["format"] > FORMAT_VERSION:
        raise InputError(f"{path} has format {record['format']}; upgrade topozoo to open it")
    return record
