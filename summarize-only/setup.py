"""The same package without fairseq, which is the one dependency that needs a compiler.

pip can add requirements through an extra, but never leave one out. Hence this second project,
which takes everything from the first one's pyproject.toml.
"""

import re
import tomllib
from pathlib import Path

from setuptools import find_namespace_packages, setup

root = Path("..")
declared = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))
project, tool = declared["project"], declared["tool"]["setuptools"]
front = (root / "guided_fairseq/__init__.py").read_text(encoding="utf-8")

setup(
    name=project["name"],
    version=re.search(r'__version__ = "(.+)"', front)[1],
    description=project["description"],
    license=project["license"],
    python_requires=project["requires-python"],
    install_requires=[need for need in project["dependencies"] if "fairseq" not in need],
    extras_require=project["optional-dependencies"],
    entry_points={"console_scripts": list(map("=".join, project["scripts"].items()))},
    packages=find_namespace_packages(root, ["*__pycache__"], tool["packages"]["find"]["include"]),
    package_dir={"guided_fairseq": str(root / "guided_fairseq")},
    package_data=tool["package-data"],
)
