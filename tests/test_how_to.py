"""Runs the `sh` and `python` blocks of every page in docs/how-to, in order, in an empty folder.

HTML comments, which readers do not see, direct it:

    <!-- file: task.yaml -->                     the next block is saved under this name, and not run
    <!-- not run: it needs a login -->           the next block is passed over
    <!-- small: --budget 500 => --budget 20 -->  a replacement in all the page's blocks; one to a comment

A block inside a comment runs like any other, so it can make the reader's own files or assert on the results.
A page's Python blocks share their names. Each line of an `sh` block must succeed: a `topozoo` command with no
shell syntax runs in this process, and any other line in its own bash. The Hub is the loopback one, and the
folder `tiny-prior` holds a fast 8-fold prior for replacements to name.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PAGES = sorted((Path(__file__).parents[1] / "docs/how-to").glob("*.md"))
BLOCK = re.compile(r"^(?:<!-- (file|not run): ([^\n]+) -->\n+)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SMALL = re.compile(r"<!-- small: (.+?) => ?(.*?) -->")


def small_blocks(page):
    blocks = BLOCK.findall(page)
    for old, new in SMALL.findall(page):
        assert any(old in code for *_, code in blocks), f"no block holds {old!r}"
        blocks = [(*marks, code.replace(old, new)) for *marks, code in blocks]
    return blocks


def run_line(line, command):
    if line.startswith("topozoo ") and not re.search(r"[|&;<>*$]", line):
        done = command(*shlex.split(line, comments=True)[1:])
        assert not done.failed, f"{line}\n{done.err}"
    else:
        subprocess.run(["bash", "-o", "pipefail", "-ec", line], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_page_runs(page, command, hub, tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    shutil.copytree(tiny, "tiny-prior")
    names = {}
    for mark, name, language, code in small_blocks(page.read_text(encoding="utf-8")):
        if mark == "file":
            Path(name).write_text(code, encoding="utf-8")
        elif not mark and language == "python":
            exec(code, names)
        elif not mark and language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                run_line(line, command)
