"""Set up a virtual environment in .venv, then run a task in it.

    python run.py example [TABLE.csv TARGET]   cross-validate the classifier on a table
    python run.py test [PYTEST OPTIONS]        run the tests
    python run.py lint                         run ruff and mypy
    python run.py docs                         build the manual in build/docs

It needs nothing but Python 3.11 or later.
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# The commands of each task. What it needs is the dependency group of the same name.
TASKS = {
    "example": [[str(ROOT / "examples" / "classify_table.py")]],
    "test": [["-m", "pytest", "-q", "-n", "auto", "--maxprocesses", "4"]],
    "lint": [["-m", "ruff", "check"], ["-m", "ruff", "format", "--check"], ["-m", "mypy"]],
    "docs": [["-m", "sphinx", "--fail-on-warning", "--fresh-env", "-q", "docs", "build/docs"]],
}


def python(*arguments: str, cwd: Path | None = ROOT) -> None:
    """Run the environment's Python, and exit with its status if it fails."""
    if status := subprocess.call([PYTHON, *arguments], cwd=cwd):
        sys.exit(status)


def install(group: str) -> None:
    """Install the project and a dependency group, unless this pyproject.toml already has."""
    stamp = VENV / f"{group}.installed"
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() == digest:
        return
    print(f"Installing into {VENV} ...", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    python("-m", "pip", "install", "--quiet", "pip>=25.1")  # the first to read dependency groups
    python("-m", "pip", "install", "--quiet", "--editable", ".", "--group", group)
    stamp.write_text(digest)


def main(task: str = "", *options: str) -> None:
    """Run one task, and pass the options on to its commands."""
    if task not in TASKS:
        sys.exit(__doc__)
    install(task)
    for command in TASKS[task]:
        # The example reads the user's file, whose path is relative to where they stand.
        python(*command, *options, cwd=None if task == "example" else ROOT)


if __name__ == "__main__":
    main(*sys.argv[1:])
