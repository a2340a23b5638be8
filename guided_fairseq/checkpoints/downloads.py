"""Finds a model's files: in a folder, in the hub's cache, or else on the Hugging Face hub."""

import logging
from contextlib import suppress
from pathlib import Path

import huggingface_hub
from huggingface_hub import constants, errors
from tqdm import tqdm

from guided_fairseq.checkpoints.download_progress import progress_arguments, telling_failures
from guided_fairseq.checkpoints.revisions import revision_of
from guided_fairseq.errors import InputError

logger = logging.getLogger(__name__)


def find_file(model: str, *files: str) -> Path | None:
    """The first of `files` that the model has. One that is cached wins, and needs no network."""
    if Path(model).is_dir():
        return next((path for file in files if (path := Path(model, file)).is_file()), None)
    try:
        cached = {file: _in_cache(model, file) for file in files}
    except errors.HFValidationError:
        raise _unknown(model) from None
    if found := [path for path in cached.values() if isinstance(path, str)]:
        return Path(found[0])
    # The cache also remembers which files the hub does not have.
    unknown = (file for file, path in cached.items() if path is None)
    return next(filter(None, (_download(model, file) for file in unknown)), None)


def find_optional_file(model: str, file: str) -> Path | None:
    """For settings that a model can do without. Offline, one that was never asked for is absent."""
    if is_unknown_offline(model, file):
        logger.warning("%s: %s is not in the cache, so it is taken to have none.", model, file)
        return None
    return find_file(model, file)


def is_unknown_offline(model: str, file: str) -> bool:
    is_offline = constants.HF_HUB_OFFLINE and not Path(model).is_dir()
    return is_offline and _in_cache(model, file) is None


def _in_cache(model: str, file: str) -> object:
    return huggingface_hub.try_to_load_from_cache(model, file, revision=revision_of(model))


def _announce(model: str, file: str) -> None:
    """A warning, since a Python caller sees nothing less. The download itself reports a failure."""
    with suppress(Exception):
        url = huggingface_hub.hf_hub_url(model, file, revision=revision_of(model))
        size = huggingface_hub.get_hf_file_metadata(url).size
        logger.warning(
            "Downloading %s (%s) from the Hugging Face hub into %s. This is done only once.",
            *(model, tqdm.format_sizeof(size, "B"), constants.HF_HUB_CACHE),
        )


@telling_failures()
def _download(model: str, file: str) -> Path | None:
    if file.endswith((".safetensors", ".bin")):
        _announce(model, file)
    try:
        revision, options = revision_of(model), progress_arguments(model)
        return Path(huggingface_hub.hf_hub_download(model, file, revision=revision, **options))
    except errors.LocalEntryNotFoundError as error:
        # A mirror's 404 does not say whether it lacks the file or the whole model.
        if _status(error.__cause__) != 404:
            raise _unavailable(model, file, error.__cause__) from None
        if file == "config.json":
            raise _unknown(model) from None
        return None
    except errors.EntryNotFoundError:
        return None
    except errors.GatedRepoError:
        raise InputError(
            f"{model} is gated. Accept its terms on the Hugging Face hub, and run `hf auth login`."
        ) from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise _unknown(model) from None
    except errors.HfHubHTTPError as error:
        raise _unavailable(model, file, error) from None
    except Exception as error:  # each of the hub's transports has errors of its own
        raise InputError(
            f"The download of {file} of {model} was cut short ({_reason(error)}). "
            "Run it again: the files that are complete are kept."
        ) from None


def _unknown(model: str) -> InputError:
    return InputError(
        f"Cannot find the model {model!r}: it is no file or folder here, and the Hugging Face hub "
        "does not have it. Check the name, or for a private model run `hf auth login`."
    )


def _unavailable(model: str, file: str, cause: BaseException | None) -> InputError:
    start = f"Cannot get {file} of {model!r}"
    if constants.HF_HUB_OFFLINE:
        return InputError(
            f"{start}: it is not in the cache, and HF_HUB_OFFLINE is set. "
            "Check the name, or unset that variable."
        )
    status = _status(cause)
    if status is not None and status < 500 and status not in (408, 429):
        return InputError(
            f"{start}: the Hugging Face hub refused it ({status}). Check your access."
        )
    trouble = f"answered {status}" if status else f"is out of reach ({_reason(cause)})"
    return InputError(
        f"{start}: the Hugging Face hub {trouble}. "
        "Try again later, or set HF_HUB_OFFLINE=1 to use only what has been downloaded."
    )


def _status(error: BaseException | None) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _reason(error: BaseException | None) -> str:
    return str(error).partition("\n")[0][:120].rstrip(".")
