"""The fairseq models. Importing this registers the whole plugin, as `--user-dir` does."""

import importlib
import pkgutil

from guided_fairseq import tasks

for _name, _path in ((tasks.__name__, tasks.__path__), (__name__, __path__)):
    for _module in pkgutil.iter_modules(_path, f"{_name}."):
        importlib.import_module(_module.name)
