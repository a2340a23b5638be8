"""Finds the checkpoint that training starts from, and checks a model against the data."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from fairseq.data import Dictionary

from guided_fairseq.checkpoints.adapter import Adapter
from guided_fairseq.checkpoints.card import Card
from guided_fairseq.checkpoints.checkpoint import Checkpoint, Weights
from guided_fairseq.checkpoints.fairseq_file import read_fairseq_file
from guided_fairseq.checkpoints.unpickling import read_torch_file
from guided_fairseq.errors import InputError
from guided_fairseq.files import data_folder
from guided_fairseq.guidance.value import GIVEN
from guided_fairseq.nn.low_rank import shapes_in
from guided_fairseq.text.tokenizer import Tokenizer
from guided_fairseq.text.vocabularies import Words

_LAST = "checkpoint_last.pt"


def starting_file(args: Namespace) -> tuple[str | None, bool]:
    """What fairseq will load after the model is built, and whether with its optimizer."""
    suffix = getattr(args, "checkpoint_suffix", "")
    last = Path(args.save_dir, _LAST.replace(".pt", f"{suffix}.pt"))
    with_optimizer = not args.reset_optimizer
    if args.restore_file != _LAST:
        name = args.restore_file.replace(".pt", f"{suffix}.pt")
    elif last.is_file():
        name = str(last)
    elif not (name := getattr(args, "continue_once", "")):
        name, with_optimizer = args.finetune_from_model, False
    return name, with_optimizer


def starting_checkpoint(args: Namespace, start: str) -> Checkpoint | None:
    name, with_optimizer = starting_file(args)
    if not name:
        return None
    # fairseq would train from scratch after a mistyped --restore-file.
    if not Path(name).is_file():
        raise InputError(
            f"The starting checkpoint {name} is not a file. "
            "For a model on the hub, run `gsum convert` and name the model.pt that it writes."
        )
    if Adapter.read(Path(name)):
        raise InputError(f"{name} is an adapter. `gsum convert` makes a whole model.pt of it.")
    return read_fairseq_file(Path(name), start, with_optimizer)


def check_low_rank(args: Namespace, own: Weights) -> None:
    """An optimizer can be resumed only with the same parameters. `own` are the new model's."""
    name, with_optimizer = starting_file(args)
    if not (name and with_optimizer):
        return
    stored = read_torch_file(Path(name))
    if stored.get("last_optimizer_state") and shapes_in(stored["model"]) != shapes_in(own):
        rank = max((shape[1] for shape in shapes_in(stored["model"]).values()), default=0)
        raise InputError(
            f"{name} was trained with --lora-rank {rank}. To resume it, pass the same --lora "
            "flags. To start from it, use --finetune-from-model and a new --save-dir."
        )


class DataVocabulary:
    """A binarized folder's dictionaries, and the tokenizer that they belong to."""

    def __init__(self, folder: Path) -> None:
        self.paths = {side: folder / file for side, file in data_folder.DICTIONARIES.items()}
        for path in self.paths.values():
            if not path.is_file():
                raise InputError(f"{path} does not exist. Make the folder with `gsum prepare`.")
        self.source = Dictionary.load(str(self.paths["source"]))
        self.target = Dictionary.load(str(self.paths["target"]))
        # fairseq's own BART dictionary spells each subword as its GPT-2 number.
        self._is_numbered = self.source.symbols[4:8] == ["13", "262", "11", "284"]
        manifest = data_folder.read_manifest(folder)
        self.tokenizer = manifest.tokenizer if manifest else None
        self.guidance_kinds = manifest.guidance_kinds if manifest else [GIVEN]
        if self.tokenizer:
            self._check_symbols(self.tokenizer, str(folder / data_folder.MANIFEST))

    def new_tokenizer(self) -> Tokenizer | None:
        """For a model that brings none. A folder that we did not make is taken as words."""
        if self.tokenizer or self._is_numbered:
            return self.tokenizer
        return Tokenizer(
            Words.from_words(self.source.symbols), Words.from_words(self.target.symbols)
        )

    def fit(self, card: Card, name: str) -> Card:
        """Checks that the model was made for these dictionaries, and sizes it to them."""
        for side in self.paths:
            entries, embeddings = (
                len(getattr(self, side)),
                getattr(card.config, f"{side}_vocabulary"),
            )
            # A pretrained BART has one more embedding, for <mask>.
            if embeddings not in (entries, entries + (card.family == "guided_bart")):
                raise InputError(
                    f"{self.paths[side]} has {entries} symbols, but {name} has {embeddings}. "
                    "Prepare the data with the model's tokenizer (gsum prepare --tokenizer)."
                )
        if card.tokenizer and not self._is_numbered:
            self._check_symbols(card.tokenizer, name)
        if card.config.source_vocabulary == len(self.source):
            return card
        return replace(card, config=replace(card.config, vocabulary=len(self.source)))

    def _check_symbols(self, tokenizer: Tokenizer, name: str) -> None:
        for side, path in self.paths.items():
            symbols = data_folder.dictionary_symbols(getattr(tokenizer, side).symbols)
            if getattr(self, side).symbols != symbols:
                raise InputError(
                    f"{path} is not the dictionary of {name}. "
                    "Prepare the data again, with the model's tokenizer (gsum prepare --tokenizer)."
                )
