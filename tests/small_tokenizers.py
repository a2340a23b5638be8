"""Tokenizers laid out as BART's and BERT's, learned from the example article with no download."""

import json
import re
import string

import tokenizers
from toy_task import ROOT, WORDS

TEXT = (ROOT / "examples/article.txt").read_text(encoding="utf-8")
# So that the tests' own short texts take few tokens.
TEXT += " The river rose. Two bridges closed. Schools stay open. Ward has its own school."
TEXT += " One two three long word. Unquestionably, rain fell on the harbour all through the night."


def save_bart_tokenizer(folder):
    import transformers

    pairs = tokenizers.ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    pairs.train_from_iterator([TEXT, *WORDS], 2000, 1, False, special)
    model = json.loads(pairs.to_str())["model"]
    vocabulary = model["vocab"] | {"<mask>": len(model["vocab"])}
    pairs.save_model(str(folder))
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    transformers.BartTokenizer.from_pretrained(folder).save_pretrained(folder)
    return folder


def save_bert_tokenizer(folder):
    import transformers

    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[unused0]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation]
    pieces += [*letters, *(f"##{letter}" for letter in letters), *WORDS]
    pieces += re.findall("[a-z]+", TEXT.lower())
    (folder / "vocab.txt").write_text("".join(f"{piece}\n" for piece in dict.fromkeys(pieces)))
    transformers.BertTokenizer.from_pretrained(folder).save_pretrained(folder)
    return folder
