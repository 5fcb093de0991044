"""`make` gets a recent glslang where it can, and otherwise goes on with a note."""

import pytest

from tools import get_compiler


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """One with an old compiler. Gives a function that adds a conda tool, which notes each call in a file."""
    prefix = tmp_path / "build" / "glslang"
    monkeypatch.setattr(get_compiler, "PREFIX", prefix)
    monkeypatch.setattr(get_compiler, "is_recent", prefix.exists)
    monkeypatch.setenv("PATH", str(tmp_path))

    def add_conda(status):
        tool, calls = tmp_path / "mamba", tmp_path / "calls"
        tool.write_text(f'#!/bin/sh\necho "$@" >> "{calls}"\n/bin/mkdir "{prefix}"\nexit {status}\n')
        tool.chmod(0o755)
        return calls

    return add_conda


def test_without_conda_there_is_one_line_or_an_error(machine, capsys):
    get_compiler.main([])
    (line,) = capsys.readouterr().out.splitlines()
    assert "plain tier" in line
    with pytest.raises(SystemExit, match="micromamba"):
        get_compiler.main(["--required"])


def test_it_is_installed_once_and_never_by_a_check(machine):
    calls = machine(0)
    with pytest.raises(SystemExit):
        get_compiler.main(["--check"])
    assert not calls.exists()
    for arguments in ([], ["--required"], ["--check"]):
        get_compiler.main(arguments)
    (call,) = calls.read_text().splitlines()
    assert call.endswith("-c conda-forge glslang>=15.3")


def test_a_failure_leaves_nothing_and_is_retried_only_on_demand(machine, capsys):
    calls = machine(1)
    get_compiler.main([])
    get_compiler.main([])
    assert capsys.readouterr().out.count("make compiler") == 2
    assert len(calls.read_text().splitlines()) == 1
    assert not get_compiler.PREFIX.exists()
    machine(0)
    get_compiler.main(["--required"])
    assert get_compiler.PREFIX.exists()
