"""The whole model (§3, Figure 1): token ids in, scores for each next token out."""

from typing import Any

import torch
from torch import Tensor, nn

from zhuyi.config import ModelConfig
from zhuyi.model.attention import Cache
from zhuyi.model.positions import PositionalEncoding
from zhuyi.model.stacks import Decoder, Encoder


class Transformer(nn.Module):
    """The encoder-decoder model of Figure 1. A mask is [batch, length], and false at padding."""

    tokenizer: Any  # only on a model from `zhuyi.model.load`

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.target_embedding = nn.Embedding(config.vocab_size, config.d_model)
        self.source_embedding = self.target_embedding
        if not config.tie_source:
            self.source_embedding = nn.Embedding(config.source_vocab_size, config.d_model)
        self.positions = None if config.positions == "relative" else PositionalEncoding(config)
        self.dropout = nn.Dropout(config.dropout)
        self.encoder = Encoder(config)
        self.decoder = Decoder(config)
        self.output = nn.Linear(config.d_model, config.vocab_size, config.output_bias)
        if config.tie_output:  # §3.4
            self.output.weight = self.target_embedding.weight
        self.reset_parameters()

    def reset_parameters(self) -> None:
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.xavier_uniform_(module.weight)
                if module.bias is not None:
                    nn.init.zeros_(module.bias)
        # Times √d_model, an embedding is then about as large as the sinusoids.
        for table in (self.source_embedding, self.target_embedding, self.output):
            nn.init.normal_(table.weight, std=self.config.d_model**-0.5)

    def forward(
        self,
        source: Tensor,  # [batch, source]
        target: Tensor,  # [batch, target]: the start token, then the translation so far
        source_mask: Tensor | None = None,
    ) -> Tensor:  # [batch, target, vocab_size]; their softmax is the next token's probabilities
        memory = self.encode(source, source_mask)
        return self.output(self.decode(target, memory, source_mask))

    def encode(self, source: Tensor, mask: Tensor | None = None) -> Tensor:
        return self.encoder(self.embed(self.source_embedding, source, mask), mask)

    def decode(
        self,
        target: Tensor,
        memory: Tensor | None,
        source_mask: Tensor | None = None,
        mask: Tensor | None = None,
        cache: Cache | None = None,
    ) -> Tensor:
        """Run the decoder. The arguments are those of `Decoder`, with ids in place of vectors."""
        x = self.embed(self.target_embedding, target, mask, self.decoder.cached_length(cache))
        return self.decoder(x, memory, source_mask, mask, cache)

    def embed(
        self, embedding: nn.Embedding, tokens: Tensor, mask: Tensor | None, past: int = 0
    ) -> Tensor:
        """Dropout(Embedding · √d_model + PE) (§3.4, §3.5, §5.4), after `past` cached tokens."""
        x = embedding(tokens) * self.config.embedding_scale
        if self.positions is not None:
            length = past + tokens.size(1)
            # Padding takes up no position, on whichever side it is.
            count = torch.arange(1, length + 1, device=x.device) if mask is None else mask.cumsum(1)
            x = self.positions(x, (count[..., past:] - 1).clamp(min=0), length)
        return self.dropout(x)
