"""Numbers and names in text files."""

from collections.abc import Iterator

import numpy as np

CHUNK = 50_000  # rows


def lines(template: str, *columns: np.ndarray) -> Iterator[str]:
    """The %-template filled from each row of the columns, many rows at a time: np.savetxt is far slower."""
    for start in range(0, len(columns[0]), CHUNK):
        rows = np.column_stack([column[start : start + CHUNK] for column in columns])
        yield template * len(rows) % tuple(rows.ravel().tolist())


def inert(name: str) -> str:
    """A user's words as one short line of ASCII, which cannot end the comment that it is in."""
    return ascii(name)[:70]
