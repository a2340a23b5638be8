"""Describes the flags, routes and Python names of whichever guided_fairseq is imported.

The `.json` file in `released/` is `describe()` at the last release. It holds only what the manual
names, and is never edited.
"""

import argparse
import inspect
import pkgutil
from typing import get_args

PYTHON_NAMES = """
    guided_fairseq:Summarizer guided_fairseq:find_evidence guided_fairseq:InputError
    guided_fairseq:read_document guided_fairseq:Guidance guided_fairseq:TextStream
    guided_fairseq.guidance:Guide guided_fairseq.guidance:GuideOptions
    guided_fairseq.guidance.options:Predictor guided_fairseq.guidance.signals:Signal
    guided_fairseq.metrics:score guided_fairseq.metrics:compare
    guided_fairseq.predictors:load_predictor guided_fairseq.predictors:load_matcher
    guided_fairseq.text.rows:Row guided_fairseq.text.words:words
"""


def describe():
    return {"gsum": gsum_flags(), "fairseq": fairseq_flags(), "http": routes(), "python": python()}


def flags_of(parser):
    return {
        name: {
            "values": action.nargs,
            "default": None if action.dest == "workers" else repr(action.default),
            "required": action.required,
            "choices": dict.fromkeys(action.choices or ()),
        }
        for action in parser._actions
        for name in action.option_strings or [action.dest]
    }


def gsum_flags():
    from guided_fairseq.cli.main import COMMANDS, build_parser

    return {name: flags_of(build_parser(name)._actions[-1].choices[name]) for name in COMMANDS}


def fairseq_flags():
    from fairseq import models, registry, tasks
    from fairseq.dataclass.utils import gen_parser_from_dataclass

    import guided_fairseq.models  # noqa: F401

    tables = {"task": tasks.TASK_REGISTRY, "arch": models.ARCH_MODEL_REGISTRY}
    tables |= {name: each["registry"] for name, each in registry.REGISTRIES.items()}
    found = {}
    for flag, table in tables.items():
        for name, kind in table.items():
            if kind.__module__.startswith("guided_fairseq"):
                parser = argparse.ArgumentParser(add_help=False)
                if config := vars(kind).get("__dataclass"):
                    gen_parser_from_dataclass(parser, config())
                else:
                    kind.add_args(parser)
                found[f"{flag} {name}"] = flags_of(parser)
    return found


def routes():
    from guided_fairseq.web.app import create_app
    from guided_fairseq.web.bodies import SentencesBody, SummaryBody

    bodies = {"/api/sentences": SentencesBody, "/api/summarize": SummaryBody}
    return {
        f"{method} {route.path}": {
            name: {"required": field.is_required()}
            for name, field in getattr(bodies.get(route.path), "model_fields", {}).items()
        }
        for route in create_app(None, "localhost").routes
        for method in getattr(route, "methods", ["GET"])
    }


def python():
    found = {}
    for name in PYTHON_NAMES.split():
        named = pkgutil.resolve_name(name)
        # These two are never constructed by a user.
        is_made_for_users = name.endswith((":Summarizer", ":TextStream"))
        found[name] = {} if is_made_for_users else parameters(named)
        for member in vars(named) if inspect.isclass(named) else ():
            if not member.startswith("_"):
                found[f"{name}.{member}"] = parameters(getattr(named, member))
    return found


def parameters(function):
    try:
        listed = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # a property, a plain value or an exception
        return {}
    # `**asked: Unpack[Keywords]` takes the keys of that TypedDict.
    unpacked = (get_args(each.annotation) for each in listed if each.kind is each.VAR_KEYWORD)
    names = [name for kinds in unpacked for kind in kinds for name in kind.__annotations__]
    return {name: {"place": None, "required": False} for name in names} | {
        each.name: {
            "place": place if each.kind is each.POSITIONAL_OR_KEYWORD else None,
            "required": each.default is each.empty,
        }
        for place, each in enumerate(listed)
        if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    }
