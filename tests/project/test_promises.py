"""A program that was written against a release keeps working."""

import json
import runpy
from pathlib import Path

import pytest
from public_surface import describe
from toy_task import ROOT

HERE = Path(__file__).parent
STORED = ROOT / "tests/stored/v1"
# Each has its upgrade step in CHANGELOG.md.
ANNOUNCED = {("--entailment-model", "default")}


def broken(released, now, path=()):
    """What a caller could rely on, and no longer can."""
    if not isinstance(released, dict):
        takes_more = path[-1] == "values" and (released, now) == ("?", "*")
        return [] if released == now or takes_more else [path]
    faults = [(*path, name) for name in released.keys() - now.keys()]
    added = {name: now[name] for name in now.keys() - released.keys()}
    faults += [
        (*path, name) for name, part in added.items() if (part or {}).get("required") is True
    ]
    for name in released.keys() & now.keys():
        faults += broken(released[name], now[name], (*path, name))
    return faults


@pytest.mark.parametrize("release", sorted(HERE.glob("released/*.json")), ids=lambda f: f.stem)
def test_every_flag_route_and_name_is_still_there(release):
    faults = broken(json.loads(release.read_text()), describe())
    assert [path for path in faults if path[-2:] not in ANNOUNCED] == []


@pytest.mark.parametrize(
    "now",
    [
        {},
        {"--beam": {"default": "5"}},
        {"--beam": {"default": "4"}, "--new": {"required": True}},
    ],
)
def test_a_break_would_be_noticed(now):
    assert broken({"--beam": {"default": "4"}}, now)


def test_a_program_of_commit_751f79b_runs_unchanged():
    program = runpy.run_path(str(HERE / "released/program_751f79b.py"))
    assert program["main"](STORED) == json.loads(
        (HERE / "released/program_751f79b.out").read_text()
    )


@pytest.mark.slow
def test_a_program_that_calls_each_public_method_passes_strict_typing(command, tmp_path):
    program = HERE / "typed_program.py"
    assert command("python", program, STORED).stdout
    # As for an installed package, only the program's own errors count.
    flags = ["--strict", "--config-file=", "--follow-imports=silent", f"--cache-dir={tmp_path}"]
    command("mypy", *flags, program)
