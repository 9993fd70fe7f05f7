"""Set up a virtual environment in .venv, then run a task in it.

    python run.py example [TABLE.csv TARGET]   run `credal evaluate` on the wine data, or a table
    python run.py test [PYTEST OPTIONS]        run the tests
    python run.py lint                         run ruff and mypy
    python run.py docs                         build the manual in build/docs
    python run.py install                      install what the last three need, all at once
    python run.py torch                        install torch, even if it brings CUDA

It needs nothing but Python 3.11 or later.
"""

import hashlib
import os
import platform
import subprocess
import sys
import venv
from pathlib import Path

# This comes first, because an older Python fails on the annotations below. For it to get this far,
# the file uses no syntax newer than 3.6.
OLDEST = (3, 11)
if sys.version_info < OLDEST:
    sys.exit(f"credal needs Python 3.11 or later, and this is Python {platform.python_version()}.")

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PIP_INSTALL = ["-m", "pip", "install"]

# The commands of each task. What it needs is the dependency group of the same name.
TASKS = {
    "example": [[str(ROOT / "examples" / "classify_table.py")]],
    "test": [["-m", "pytest", "-q", "-n", "auto", "--maxprocesses", "4", "--dist", "worksteal"]],
    "lint": [["-m", "ruff", "check"], ["-m", "ruff", "format", "--check"], ["-m", "mypy"]],
    "docs": [["-m", "sphinx", "--fail-on-warning", "--fresh-env", "-q", "docs", "build/docs"]],
}

# What each task that uses torch does without it.
WITHOUT_TORCH = {
    "test": "the neural tests are left out",
    "lint": "mypy does not check the calls into it",
    "docs": "the manual is built against a stand-in",
}


def python(*arguments: str, cwd: Path | None = ROOT) -> None:
    """Run the environment's Python, and exit with its status if it fails."""
    status = subprocess.call([PYTHON, *arguments], cwd=cwd)
    if status:
        sys.exit(status)


def succeeds(*arguments: str, stdout: int | None = subprocess.DEVNULL) -> bool:
    """Run the environment's Python where failure is an answer, and so hide its errors."""
    command = [PYTHON, *arguments]
    return PYTHON.exists() and not subprocess.call(
        command, cwd=ROOT, stdout=stdout, stderr=subprocess.DEVNULL
    )


def create_environment() -> None:
    """Make the environment afresh, unless it has a pip and a recent Python of its own."""
    check = f"import sys; sys.exit(sys.prefix == sys.base_prefix or sys.version_info < {OLDEST})"
    if not (succeeds("-c", check) and succeeds("-m", "pip", "--version")):
        print(f"Creating {VENV} ...", file=sys.stderr)
        venv.create(VENV, clear=True, symlinks=os.name != "nt", with_pip=True)


def install(*groups: str) -> None:
    """Install the project and dependency groups, unless this pyproject.toml already has."""
    stamps = [VENV / f"{group}.installed" for group in groups]
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if all(stamp.exists() and stamp.read_text() == digest for stamp in stamps):
        return
    python(*PIP_INSTALL, "pip>=25.1")  # the first to read dependency groups
    python(*PIP_INSTALL, "--editable", ".", *(f"--group={group}" for group in groups))
    if WITHOUT_TORCH.keys() & groups:
        try_cpu_torch()
    for stamp in stamps:
        stamp.write_text(digest)


def has_torch() -> bool:
    """Whether any build of torch is installed, without the seconds that importing it takes."""
    return succeeds("-c", "from importlib.metadata import version; version('torch')")


def try_cpu_torch() -> bool:
    """Install a build of torch without CUDA unless any is present, and say if torch is there."""
    return has_torch() or succeeds(*PIP_INSTALL, "--group", "cpu-torch", stdout=None)


def require_torch() -> None:
    """Install torch, in pip's default build if there is none for the CPU alone, or exit."""
    install("test")
    if not try_cpu_torch():
        python(*PIP_INSTALL, "--editable", ".[neural]")
    python("-c", "import torch; print('torch', torch.__version__)")


def main(task: str = "", *options: str) -> None:
    """Run one task, and pass the options on to its commands."""
    if task not in [*TASKS, "install", "torch"]:
        sys.exit(__doc__)
    create_environment()
    if task == "install":
        return install("test", "lint", "docs")
    if task == "torch":
        return require_torch()
    install(task)
    if task in WITHOUT_TORCH and not has_torch():
        print(
            f"pip could install no CPU build of torch, so {WITHOUT_TORCH[task]}. "
            "`python run.py torch` installs the default build: on Linux, gigabytes of CUDA.",
            file=sys.stderr,
        )
        if task == "docs":
            options += ("--define", "autodoc_mock_imports=torch")
    for command in TASKS[task]:
        # The example reads the user's file, whose path is relative to where they stand.
        python(*command, *options, cwd=None if task == "example" else ROOT)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)  # as a shell reports Ctrl-C
