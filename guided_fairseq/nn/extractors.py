"""BertExt (Liu and Lapata, 2019) and MatchSum (Zhong et al., 2020), which pick GSum's sentences."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, one_hot

from guided_fairseq.nn.bert import Bert
from guided_fairseq.nn.configs import BertConfig
from guided_fairseq.nn.network import BOS, PAD

POOLINGS = ("first", "mean")


@dataclass(frozen=True)
class ExtractorConfig:
    encoder: BertConfig
    # A text's vector is its first token's, as in both papers, or the mean of all its tokens'.
    pooling: str = "first"
    # BertExt's Transformer over the sentences.
    sentence_layers: int = 2
    sentence_heads: int = 8
    sentence_ffn_width: int = 2048


def _sinusoids(count: int, like: Tensor) -> Tensor:
    width = like.size(-1)
    rates = 10_000 ** -(torch.arange(0, width, 2, device=like.device) / width)
    angles = torch.arange(count, device=like.device)[:, None] * rates
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(1).to(like.dtype)


def _pooled(states: Tensor, tokens: Tensor, pooling: str) -> tuple[Tensor, Tensor]:
    """A vector `[rows, texts, width]` for each BOS and what follows it, and which are padding."""
    opens = tokens == BOS
    counted = opens if pooling == "first" else tokens != PAD
    members = (one_hot(opens.cumsum(1) - 1) * counted[..., None]).mT.to(states.dtype)
    sizes = members.sum(2, keepdim=True)
    return members @ states / sizes.clamp(min=1), sizes[..., 0] == 0


class BertExt(nn.Module):
    def __init__(self, config: ExtractorConfig) -> None:
        super().__init__()
        width = config.encoder.width
        self.pooling = config.pooling
        self.encoder = Bert(config.encoder)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width,
                config.sentence_heads,
                config.sentence_ffn_width,
                config.encoder.dropout,
                activation="gelu",
                batch_first=True,
                norm_first=True,
            )
            for _ in range(config.sentence_layers)
        )
        self.norm = nn.LayerNorm(width)
        self.output = nn.Linear(width, 1)

    def forward(self, tokens: Tensor) -> Tensor:
        """Logits `[rows, sentences]` for rows of sentences, each between a BOS and an EOS."""
        segments = ((tokens == BOS).cumsum(1) - 1) % 2
        states, is_padding = _pooled(self.encoder(tokens, segments), tokens, self.pooling)
        states = states + _sinusoids(states.size(1), states)
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=is_padding)
        return self.output(self.norm(states))[..., 0].float()


class MatchSum(nn.Module):
    def __init__(self, config: ExtractorConfig) -> None:
        super().__init__()
        self.pooling = config.pooling
        self.encoder = Bert(config.encoder)

    def forward(self, tokens: Tensor) -> Tensor:
        """Unit vectors `[rows, width]` of documents or summaries: a dot product is their match."""
        states, _ = _pooled(self.encoder(tokens), tokens, self.pooling)
        return normalize(states[:, 0].float(), dim=-1)


def ranking_loss(candidates: Tensor, reference: Tensor, margin: float) -> Tensor:
    """MatchSum's two hinges, on the scores of one document's candidates, the best by ROUGE first.

    Each must beat a worse one by `margin` for every rank between them, and none the reference.
    """
    loss = (candidates - reference).relu().mean()
    for gap in range(1, len(candidates)):
        loss = loss + (candidates[gap:] - candidates[:-gap] + margin * gap).relu().mean()
    return loss
