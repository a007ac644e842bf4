"""Calls to users' evaluators, within a hard budget and with a record that survives a kill."""

import hashlib
import json
import math
import os
import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from topozoo.steering.external import Evaluator, Workers

HOPELESS = 12  # failures, with no success yet, after which no more calls are made


def fingerprint(cell: np.ndarray) -> str:
    return hashlib.blake2b(np.packbits(cell).tobytes(), digest_size=8).hexdigest()


class Journal:
    """One line of JSON as each call starts, and one as it ends. A call that ended is never made again.

    A call on n cells counts n times, and one that a kill cut short still counts.
    """

    def __init__(self, evaluators: Mapping[str, Evaluator], path: Path | None) -> None:
        self.workers = {name: Workers(evaluator) for name, evaluator in evaluators.items()}
        self.path, self.lock, self.closed = path, threading.Lock(), False
        self.started: Counter[int] = Counter()  # by round
        self.values: dict[tuple[str, str], float] = {}
        self.failures: Counter[tuple[str, str]] = Counter()
        self.last_error = ""
        if path and path.exists():
            whole_lines = path.read_bytes().rpartition(b"\n")
            os.truncate(path, len(whole_lines[0] + whole_lines[1]))
            for line in whole_lines[0].splitlines():  # after a full disk, it may start with half an entry
                self._note(json.loads(line[line.rindex(b'{"evaluator"') :]))

    def evaluate(
        self, cells: Sequence[np.ndarray], number: int, allowance: int
    ) -> list[dict[str, float] | None]:
        """Each cell's answers by evaluator, or None, with at most `allowance` calls in round `number`."""
        alive = {fingerprint(cell): cell for cell in cells}
        for name, workers in self.workers.items():
            how = workers.evaluator
            for attempt in range(how.retries + 1):
                due = [
                    key
                    for key in alive
                    if (name, key) not in self.values and self.failures[name, key] <= attempt
                ]
                due = due[: max(allowance - self.started[number], 0)]
                groups = (
                    [due[i :: how.workers] for i in range(how.workers)]
                    if how.batched
                    else [[key] for key in due]
                )
                self._call_all(
                    name, [{key: alive[key] for key in group} for group in groups if group], number
                )
            alive = {key: cell for key, cell in alive.items() if (name, key) in self.values}
        keys = map(fingerprint, cells)
        return [
            {name: self.values[name, key] for name in self.workers} if key in alive else None for key in keys
        ]

    def forget(self) -> None:
        """Drop a record of nothing but failures, so that the run can start again with a mended solver."""
        if self.path and not self.values:
            self.path.unlink(missing_ok=True)

    def close(self) -> None:
        self.closed = True
        for workers in self.workers.values():
            workers.close()

    def _call_all(self, name: str, groups: list[dict[str, np.ndarray]], number: int) -> None:
        count = self.workers[name].evaluator.workers
        if count == 1:  # on this thread, since a user's function may not be safe on another
            for group in groups:
                self._call(name, group, number)
            return
        with ThreadPoolExecutor(count) as pool:
            try:
                list(pool.map(lambda group: self._call(name, group, number), groups))
            except BaseException:
                self.close()
                raise

    def _call(self, name: str, cells: dict[str, np.ndarray], number: int) -> None:
        if not self.values and self.failures.total() >= HOPELESS:
            return
        self._write([{"evaluator": name, "cell": key, "round": number} for key in cells])
        try:
            outcomes: list[dict[str, Any]] = [
                {"value": value} if math.isfinite(value) else {"error": f"it returned {value}"}
                for value in self.workers[name].call(list(cells.values()))
            ]
        except Exception as error:
            outcomes = [] if self.closed else [{"error": f"{type(error).__name__}: {error}"}] * len(cells)
        self._write([{"evaluator": name, "cell": key, **outcome} for key, outcome in zip(cells, outcomes)])

    def _write(self, entries: list[dict[str, Any]]) -> None:
        with self.lock:
            if self.path:
                with self.path.open("a", encoding="utf-8") as file:
                    file.writelines(json.dumps(entry) + "\n" for entry in entries)
            for entry in entries:
                self._note(entry)

    def _note(self, entry: dict[str, Any]) -> None:
        call = entry["evaluator"], entry["cell"]
        if "round" in entry:
            self.started[entry["round"]] += 1
        elif "value" in entry:
            self.values[call] = entry["value"]
        else:
            self.failures[call] += 1
            self.last_error = f"{entry['evaluator']}: {entry['error']}"
