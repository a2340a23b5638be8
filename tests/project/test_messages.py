"""Code that a Python caller reaches never spells an option as a flag."""

import ast
import pickle
import re

from toy_task import ROOT

from guided_fairseq import InputError
from guided_fairseq.messages import as_flag

ROOMS = [
    "pipeline",
    "writers",
    "rules",
    "inference",
    "decoding",
    "guidance",
    "metrics",
    "predictors",
    "nn",
]


def test_each_front_has_its_spelling_and_users_text_stays_text():
    error = InputError.naming("{}: try {min_len}, {long:True} or {device:cpu}.", "{a}_b.csv")
    error = pickle.loads(pickle.dumps(error))  # as from a worker process
    assert str(error) == '{a}_b.csv: try `min_len`, `long=True` or `device="cpu"`.'
    assert error.spelled(as_flag) == "{a}_b.csv: try --min-len, --long or --device cpu."


def test_no_message_holds_a_flag():
    files = [file for room in ROOMS for file in ROOT.glob(f"guided_fairseq/{room}/**/*.py")]
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_text("utf-8")))]
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = [n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings]
    assert len(texts) > 500
    assert not [text for text in texts if re.search(r"(?<![\w-])--[a-z]", str(text))]
