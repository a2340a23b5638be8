"""pyproject.toml declares all that the code imports, each with both ends of its range."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from toy_task import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]


def requirements(extras):
    listed = [*PROJECT["dependencies"], *(need for name in extras for need in EXTRAS[name])]
    return list(map(Requirement, listed))


def imported(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def test_every_imported_package_is_declared():
    declared = {canonicalize_name(each.name) for each in requirements(EXTRAS.keys() - {"dev"})}
    modules = {name for file in ROOT.glob("guided_fairseq/**/*.py") for name in imported(file)}
    modules -= {"guided_fairseq", *sys.stdlib_module_names}
    providers = packages_distributions()
    assert "torch" in modules
    assert not [
        name for name in modules if declared.isdisjoint(map(canonicalize_name, providers[name]))
    ]


def test_a_plain_install_has_no_torch_and_the_extras_agree_on_it():
    assert "torch" not in {each.name for each in requirements([])}
    for extra in ("train", "faithfulness", "benchmarks"):
        assert set(EXTRAS["torch"]) < set(EXTRAS[extra])


def test_every_range_has_both_ends():
    ends = {each.name: {rule.operator for rule in each.specifier} for each in requirements(EXTRAS)}
    assert not [name for name, found in ends.items() if found not in ({"=="}, {">=", "<"})]
