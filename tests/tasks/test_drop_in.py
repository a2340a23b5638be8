"""Files in the layout of neulab/guided_summarization, made by stock fairseq and torch alone."""

import copy
import json
import shlex
import shutil
from argparse import Namespace
from collections import OrderedDict
from pathlib import Path

import pytest
import torch
from huggingface_hub import hf_hub_download
from toy_task import printed

from guided_fairseq import InputError
from guided_fairseq.checkpoints.loading import load_checkpoint
from guided_fairseq.nn.tensors import tensors_of

# These need BART's real vocabulary, from the hub.
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("drop-in")]
TASK = ["--task", "guided_translation"]
# The flags of their z_train.sh.
THEIR_FLAGS = shlex.split("""
    --max-tokens 2048 --task guided_translation --source-lang source --target-lang target
    --truncate-source --layernorm-embedding --share-all-embeddings
    --share-decoder-input-output-embed --reset-optimizer --reset-dataloader --reset-meters
    --required-batch-size-multiple 1 --arch guided_bart_large
    --criterion label_smoothed_cross_entropy --label-smoothing 0.1 --dropout 0.1
    --attention-dropout 0.1 --weight-decay 0.01 --optimizer adam --adam-betas "(0.9, 0.999)"
    --adam-eps 1e-08 --clip-norm 0.1 --lr-scheduler polynomial_decay --lr 3e-05
    --total-num-update 20000 --warmup-updates 500 --fp16 --update-freq 16
    --skip-invalid-size-inputs-valid-test --find-unused-parameters
""")
# fairseq keeps the flat copy of --fp16's gradients on a GPU.
THEIR_FLAGS += [] if torch.cuda.is_available() else ["--fp16-no-flatten-grads"]
# Model-written. The last source is over the limit of 1,024 tokens.
ROWS = {
    "source": ["The river rose. Farms flooded.", "A café opened by the bridge.", "Rain. " * 600],
    "z": ["Farms flooded.", "A café opened.", "Rain. " * 30],
    "target": ["Farms flood.", "New café.", "It rains."],
}
ROWS = {stream: [text.strip() for text in texts] for stream, texts in ROWS.items()}
LENGTH = 6


def gpt2_numbering(folder):
    """fairseq's dict.txt and BPE encoder. GPT-2 numbers the bytes, and then each merge."""
    from fairseq.data.encoders.gpt2_bpe_utils import bytes_to_unicode, get_encoder

    vocabulary, merges = (
        Path(hf_hub_download("facebook/bart-base", file)) for file in ("vocab.json", "merges.txt")
    )
    merged = [line.replace(" ", "") for line in merges.read_text("utf-8").splitlines()[1:]]
    pieces = [*bytes_to_unicode().values(), *merged, "<|endoftext|>"]
    numbers = {piece: number for number, piece in enumerate(pieces)}
    (folder / "encoder.json").write_text(json.dumps(numbers))
    ids = json.loads(vocabulary.read_text("utf-8"))
    symbols = [numbers.get(piece, piece) for piece in sorted(ids, key=ids.get)[4:-1]]
    (folder / "dict.txt").write_text("".join(f"{symbol} 1\n" for symbol in symbols))
    return get_encoder(folder / "encoder.json", merges)


def binarize(folder, bpe):
    from fairseq import options
    from fairseq_cli import preprocess

    for stream, texts in ROWS.items():
        (folder / f"test.{stream}").write_text("".join(f"{text}\n" for text in texts), "utf-8")
        numbers = (" ".join(map(str, bpe.encode(text))) for text in texts)
        (folder / f"rows.bpe.{stream}").write_text("".join(f"{line}\n" for line in numbers))
    for second, output in (("target", "bin"), ("z", "guidance")):
        flags = ["--source-lang", "source", "--target-lang", second, "--destdir", folder / output]
        flags += ["--trainpref", folder / "rows.bpe", "--validpref", folder / "rows.bpe"]
        flags += ["--srcdict", folder / "dict.txt", "--tgtdict", folder / "dict.txt"]
        preprocess.main(options.get_preprocessing_parser().parse_args(map(str, flags)))
    for file in folder.glob("guidance/*.source-z.z.*"):
        file.rename(folder / "bin" / file.name.replace("source-z", "source-target"))


def stock_bart(dictionary):
    from fairseq.models.bart import BARTModel, bart_large_architecture

    args = Namespace(encoder_embed_dim=16, encoder_ffn_embed_dim=24, encoder_layers=2)
    vars(args).update(decoder_layers=2, encoder_attention_heads=2, decoder_attention_heads=4)
    bart_large_architecture(args)
    task = Namespace(source_dictionary=dictionary, target_dictionary=dictionary)
    return args, BARTModel.build_model(args, task).eval()


def save_as_in_2020(path, model, args, **flags):
    """In half precision, with a Namespace of flags that fairseq has since renamed or dropped."""
    old = {"data": "/their/cnndm-bin", "lr": [3e-5], "min_lr": -1, "max_sentences": None}
    old |= {"criterion": "label_smoothed_cross_entropy", "optimizer": "adam", "bpe": None}
    old |= {"lr_scheduler": "polynomial_decay", "adam_betas": "(0.9, 0.999)", "fp16": True}
    old |= {"ddp_backend": "c10d", "tensorboard_logdir": "", "total_num_update": 20000}
    old |= {"left_pad_source": True, "truncate_source": True, "dataset_impl": None}
    weights = OrderedDict((key, tensor.half()) for key, tensor in model.state_dict().items())
    del weights["decoder.output_projection.weight"]
    history = {"criterion_name": "LabelSmoothedCrossEntropyCriterion", "num_updates": 20000}
    history |= {"optimizer_name": "FP16Optimizer", "lr_scheduler_state": {"best": 3.8}}
    content = {
        "args": Namespace(**vars(args) | old | flags),
        "model": weights,
        "optimizer_history": [history],
        "extra_state": {"train_iterator": {"epoch": 4, "iterations_in_epoch": 0}, "best": 3.8},
        "last_optimizer_state": {"state": {}, "param_groups": [], "loss_scale": 4.0},
    }
    torch.save(content, path, _use_new_zipfile_serialization=False)


def scramble(model):
    """Small shifts and loud guidance attention, so that its input changes the output."""
    for name, parameter in model.named_parameters():
        spread = 0.05 if "norm" in name or "bias" in name else 0.25
        spread *= 3 if "z_encoder_attn." in name else 1
        parameter.data = (parameter + spread * torch.randn_like(parameter)).half().float()


@torch.no_grad()
def their_logits(model, source, guidance, previous):
    """GSum §3.1 from fairseq's modules, for one row."""

    def embed(stack, ids):
        tokens = torch.tensor([ids])
        states = stack.embed_tokens(tokens) + stack.embed_positions(tokens)
        return stack.layernorm_embedding(states).transpose(0, 1)

    def encode(ids, top):
        states = embed(model.encoder, ids)
        for layer in [*model.encoder.layers[:-2], model.encoder.layers[top]]:
            states = layer(states, None)
        return states

    memories = {"z_encoder_attn": encode(guidance, -1), "encoder_attn": encode(source, -2)}
    states = embed(model.decoder, previous)
    future = torch.full((len(previous),) * 2, -torch.inf).triu(1)
    for layer in model.decoder.layers:
        attended = layer.self_attn(states, states, states, attn_mask=future)[0]
        states = layer.self_attn_layer_norm(states + attended)
        for name, memory in memories.items():
            attended = getattr(layer, name)(states, memory, memory)[0]
            states = getattr(layer, f"{name}_layer_norm")(states + attended)
        states = layer.final_layer_norm(states + layer.fc2(layer.activation_fn(layer.fc1(states))))
    return states[:, 0] @ model.decoder.embed_tokens.weight.T


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    from fairseq.data import Dictionary

    import guided_fairseq.tasks.guided_translation  # noqa: F401

    folder = tmp_path_factory.mktemp("authors")
    bpe = gpt2_numbering(folder)
    binarize(folder, bpe)
    dictionary = Dictionary.load(str(folder / "dict.txt"))
    torch.manual_seed(0)

    with_mask = copy.deepcopy(dictionary)
    with_mask.add_symbol("<mask>")
    args, plain = stock_bart(with_mask)
    scramble(plain)
    save_as_in_2020(folder / "bart.pt", plain, args, arch="bart_large", task="denoising")

    args, model = stock_bart(dictionary)
    model.encoder.layers.append(copy.deepcopy(model.encoder.layers[-1]))
    for layer in model.decoder.layers:
        layer.z_encoder_attn = copy.deepcopy(layer.encoder_attn)
        layer.z_encoder_attn_layer_norm = copy.deepcopy(layer.encoder_attn_layer_norm)
    scramble(model)
    names = {"task": "guided_translation", "source_lang": "source", "target_lang": "target"}
    save_as_in_2020(folder / "guided.pt", model, args, arch="guided_bart_large", **names)

    def ids(text):
        return [dictionary.index(str(number)) for number in bpe.encode(text)]

    def summary(source, guidance, bos=(0,)):
        """Their z_test.py, with a beam of one: `<s>` before both inputs and the output."""
        inputs, written = [[*bos, *ids(text)[:1022], 2] for text in (source, guidance)], [2, 0]
        while len(written) <= LENGTH:
            logits = their_logits(model, *inputs, written)[-1]
            written.append(4 + int(logits[4:].argmax()))
        return " ".join(bpe.decode([int(dictionary[id]) for id in written[2:]]).split())

    summaries = list(map(summary, ROWS["source"], ROWS["z"]))
    assert summaries != list(map(summary, ROWS["source"], ROWS["z"][::-1]))
    assert summaries != list(map(summary, ROWS["source"], ROWS["z"], [()] * 3))
    return Namespace(folder=folder, bin=folder / "bin", model=model, ids=ids, summaries=summaries)


GREEDY = ["--beam", 1, "--min-len", LENGTH, "--precision", "fp32", "--no-repeat-ngram-size", 0]


def generate(fairseq, data, checkpoint):
    flags = ["--path", checkpoint, "--gen-subset", "valid", "--max-len-b", LENGTH, *GREEDY]
    return printed(fairseq("generate", data, *TASK, *flags))


def summarize(gsum, theirs, checkpoint, guidance=None):
    flags = ["--guidance", guidance or theirs.folder / "test.z", "--max-len", LENGTH, *GREEDY]
    output = gsum(
        "summarize", "--raw", theirs.folder / "test.source", "--model", checkpoint, *flags
    )
    return output.out.splitlines()


def test_their_checkpoint_decodes_as_their_network_does(theirs, fairseq, gsum, tmp_path):
    checkpoint = theirs.folder / "guided.pt"
    assert generate(fairseq, theirs.bin, checkpoint) == theirs.summaries
    assert summarize(gsum, theirs, checkpoint) == theirs.summaries
    gsum("convert", checkpoint, "--output", tmp_path / "converted")
    assert summarize(gsum, theirs, tmp_path / "converted") == theirs.summaries


def test_their_separators_in_guidance(theirs, gsum, tmp_path):
    def guided_by(text):
        (tmp_path / "test.z").write_text(f"{text}\n" * 3)
        return summarize(gsum, theirs, theirs.folder / "guided.pt", tmp_path / "test.z")

    sentences, keywords = guided_by("It rose. Farms flooded."), guided_by("river, farms")
    assert sentences != keywords
    assert guided_by("It rose.<q>Farms flooded.") == sentences
    assert guided_by("river [SEP] farms") == keywords


def train(fairseq, theirs, start, folder, flags=THEIR_FLAGS):
    arguments = ["--restore-file", theirs.folder / start, "--save-dir", folder, *flags]
    fairseq("train", theirs.bin, *arguments, "--max-update", 1, "--no-epoch-checkpoints")
    return folder / "checkpoint_last.pt"


def test_their_command_line_trains_from_a_plain_bart(theirs, fairseq, gsum, tmp_path):
    # The longest row fits this --max-tokens only if its guidance is not counted, as they do not.
    checkpoint = train(fairseq, theirs, "bart.pt", tmp_path, [*THEIR_FLAGS, "--max-tokens", 1024])
    plain = torch.load(theirs.folder / "bart.pt")["model"]
    trained = tensors_of(load_checkpoint(checkpoint).weights)
    for ours, original in (("2.fc1.weight", "1.fc1.weight"), ("0.fc2.bias", "0.fc2.bias")):
        torch.testing.assert_close(
            trained[f"encoder.layers.{ours}"].half(), plain[f"encoder.layers.{original}"]
        )
    keys = trained["decoder.layers.0.z_encoder_attn.k_proj.weight"]
    assert keys.float().std() == pytest.approx(0.02, rel=0.2)
    assert len(trained["encoder.embed_tokens.weight"]) == 50264
    assert generate(fairseq, theirs.bin, checkpoint) == summarize(gsum, theirs, checkpoint)


def test_fine_tuning_their_checkpoint_has_their_loss(theirs, fairseq, tmp_path):
    """With no `<s>` anywhere. One warm-up update leaves the weights as they were."""
    flags = [flag for flag in THEIR_FLAGS if flag != "--fp16"]
    checkpoint = train(fairseq, theirs, "guided.pt", tmp_path, [*flags, "--label-smoothing", 0])
    losses = []
    for texts in zip(*ROWS.values(), strict=True):
        source, guidance, target = ([*theirs.ids(text)[:1023], 2] for text in texts)
        logits = their_logits(theirs.model, source, guidance, [2, *target[:-1]])
        losses += (-logits.log_softmax(-1)[range(len(target)), target]).tolist()
    bits = sum(losses) / len(losses) / torch.tensor(2.0).log().item()
    assert torch.load(checkpoint)["extra_state"]["val_loss"] == pytest.approx(bits, abs=0.002)


def test_what_cannot_carry_over_is_refused(theirs, fairseq, tmp_path):
    resuming = [flag for flag in THEIR_FLAGS if not flag.startswith("--reset")]
    with pytest.raises(InputError, match=r"guided\.pt holds another toolkit's optimizer"):
        train(fairseq, theirs, "guided.pt", tmp_path, resuming)
    with pytest.raises(InputError, match="--source-lang source"):
        train(fairseq, theirs, "guided.pt", tmp_path, [*THEIR_FLAGS, "--source-lang", "en"])
    unguided = shutil.copytree(theirs.bin, tmp_path / "bin", ignore=shutil.ignore_patterns("*.z.*"))
    with pytest.raises(InputError, match=r"train\.source-target\.z\.bin does not exist"):
        fairseq("train", unguided, *THEIR_FLAGS, "--save-dir", tmp_path / "model")
