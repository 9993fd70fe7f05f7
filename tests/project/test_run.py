"""What run.py asks of pip, with a fake in pip's place, and how it mends an environment."""

import ast
import importlib.util
import os
import subprocess
import sys
import tomllib
import venv
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROJECT = (ROOT / "pyproject.toml").read_text(encoding="utf-8")


@pytest.fixture
def run(tmp_path):
    """The script, as loaded from a clone of its own."""
    (tmp_path / "run.py").write_bytes((ROOT / "run.py").read_bytes())
    (tmp_path / "pyproject.toml").write_text(PROJECT, encoding="utf-8")
    spec = importlib.util.spec_from_file_location("run", tmp_path / "run.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def machine(run, monkeypatch):
    """A sound environment that records its commands, and fails those with a word in `lacks`."""
    state = SimpleNamespace(commands=[], lacks=set(), torch=None)

    def call(command, **_):
        words = command[1:]
        state.commands.append(" ".join(words))
        if state.lacks.intersection(words):
            return 1
        if words[-1] in ("cpu-torch", ".[neural]"):
            state.torch = words[-1]
        return int(words[0] == "-c" and "torch" in words[1] and not state.torch)

    run.PYTHON.parent.mkdir(parents=True)
    run.PYTHON.touch()
    monkeypatch.setattr(run, "subprocess", SimpleNamespace(call=call, DEVNULL=None))
    return state


def test_an_old_python_is_told_so():
    ast.parse((ROOT / "run.py").read_bytes(), feature_version=(3, 6))
    code = "import runpy, sys; sys.version_info = (3, 10, 0); runpy.run_path('run.py')"
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("credal needs Python 3.11 or later")
    assert tomllib.loads(PROJECT)["project"]["requires-python"] == ">=3.11"


def test_only_a_cpu_build_is_in_the_dependency_groups():
    groups = tomllib.loads(PROJECT)["dependency-groups"]
    assert [name for name, needs in groups.items() if "torch" in str(needs)] == ["cpu-torch"]
    (linux,) = (need for need in groups["cpu-torch"] if "!= 'linux'" not in need)
    assert "+cpu;" in linux


def test_a_cpu_build_is_taken_and_pip_shows_its_progress(run, machine, capsys):
    run.main("test", "-x")
    assert machine.torch == "cpu-torch"
    assert not any("--quiet" in command for command in machine.commands)
    assert machine.commands[-1].startswith("-m pytest")
    assert machine.commands[-1].endswith(" -x")
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("task", "last"), [("test", "pytest"), ("lint", "mypy"), ("docs", "mock_imports=torch")]
)
def test_without_a_cpu_build_a_task_runs_and_says_so_each_time(run, machine, capsys, task, last):
    machine.lacks = {"cpu-torch"}
    for _ in range(2):
        run.main(task)
        assert "python run.py torch" in capsys.readouterr().err
        assert last in machine.commands[-1]
    assert machine.torch is None


@pytest.mark.parametrize(("task", "torch"), [("example", None), ("test", "the user's own")])
def test_torch_is_left_alone_where_it_is_present_or_needless(run, machine, task, torch):
    machine.torch = torch
    run.main(task)
    assert machine.torch == torch


@pytest.mark.parametrize(("lacks", "build"), [(set(), "cpu-torch"), ({"cpu-torch"}, ".[neural]")])
def test_asking_for_torch_prefers_the_cpu_build(run, machine, lacks, build):
    machine.lacks = {"cpu-torch"}
    run.main("test")  # whose failure to find one is not final
    machine.lacks = lacks
    run.main("torch")
    assert machine.torch == build


def test_asking_for_torch_fails_if_there_is_none(run, machine):
    machine.lacks = {"cpu-torch", ".[neural]"}
    with pytest.raises(SystemExit, match="1"):
        run.main("torch")


def test_pip_runs_again_only_after_a_failure_or_a_change(run, machine):
    def installs():
        machine.commands.clear()
        run.main("example")
        return any("--editable" in command for command in machine.commands)

    machine.lacks = {"--editable"}
    with pytest.raises(SystemExit):
        run.main("example")
    machine.lacks = set()
    assert installs()
    assert not installs()
    (run.ROOT / "pyproject.toml").write_text("# changed")
    assert installs()


def test_after_installing_for_all_tasks_none_runs_pip(run, machine):
    run.main("install")
    (command,) = (command for command in machine.commands if "--editable" in command)
    machine.commands.clear()
    for task in ("lint", "docs", "test"):
        assert f"--group={task}" in command
        run.main(task)
    assert not any("pip install" in command for command in machine.commands)


def dangle(run):
    run.PYTHON.unlink()
    run.PYTHON.symlink_to(run.VENV / "gone")


DAMAGE = {
    "none": lambda run: None,
    "no pip": lambda run: next(run.VENV.rglob("pip.py")).unlink(),
    "no python": lambda run: run.PYTHON.unlink(),
    "no configuration": lambda run: (run.VENV / "pyvenv.cfg").unlink(),
    "a dangling link": dangle,
}


@pytest.mark.skipif(os.name == "nt", reason="Windows copies the interpreter")
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_broken_environment_is_made_again_without_its_stamps(run, damage, monkeypatch):
    def add_pip(self, context):  # the real one takes seconds
        (next(run.VENV.rglob("site-packages")) / "pip.py").touch()

    monkeypatch.setattr(venv.EnvBuilder, "_setup_pip", add_pip)
    run.create_environment()
    (stamp := run.VENV / "test.installed").touch()
    DAMAGE[damage](run)
    run.create_environment()
    assert stamp.exists() == (damage == "none")
    assert run.PYTHON.is_symlink()
    assert run.succeeds("-m", "pip")
