"""GPT-2 from zhuyi.model's blocks. It continues a text, and is compared with Transformers'."""

from argparse import ArgumentParser

import torch
from torch import Tensor, nn
from transformers import AutoTokenizer, GPT2LMHeadModel

from zhuyi.model import ModelConfig
from zhuyi.model.attention import causal_mask
from zhuyi.model.layers import EncoderLayer, make_norm


class GPT(nn.Module):
    """A decoder without cross-attention, whose layer is the encoder's under a causal mask."""

    def __init__(self, config: ModelConfig, longest: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(config.vocab_size, config.d_model)
        self.positions = nn.Embedding(longest, config.d_model)
        self.layers = nn.ModuleList(EncoderLayer(config) for _ in range(config.decoder_layers))
        self.norm = make_norm(config)

    def forward(self, tokens: Tensor) -> Tensor:  # [batch, length] to [batch, length, vocab_size]
        length = tokens.size(1)
        x = self.embedding(tokens) + self.positions.weight[:length]
        for layer in self.layers:
            x = layer(x, causal_mask(length, length, x.device), None)
        return self.norm(x) @ self.embedding.weight.T


def converted(published: GPT2LMHeadModel) -> GPT:
    """Return a GPT with the published model's sizes and weights."""
    given, theirs = published.config, published.transformer
    config = ModelConfig(
        given.vocab_size,
        decoder_layers=given.n_layer,
        d_model=given.n_embd,
        d_ff=4 * given.n_embd,
        heads=given.n_head,
        norm_first=True,
        activation="gelu_tanh",
    )
    model = GPT(config, given.n_positions)
    model.embedding, model.positions, model.norm = theirs.wte, theirs.wpe, theirs.ln_f
    for layer, block in zip(model.layers, theirs.h, strict=True):
        attention, feed_forward = layer.self_attention, layer.feed_forward
        layer.self_attention_block.norm, layer.feed_forward_block.norm = block.ln_1, block.ln_2
        # GPT-2 stores its matrices transposed, and W_Q, W_K and W_V as one.
        for linears, stored in (
            ([attention.w_q, attention.w_k, attention.w_v], block.attn.c_attn),
            ([attention.w_o], block.attn.c_proj),
            ([feed_forward.w_1], block.mlp.c_fc),
            ([feed_forward.w_2], block.mlp.c_proj),
        ):
            weights, biases = stored.weight.T.chunk(len(linears)), stored.bias.chunk(len(linears))
            for linear, weight, bias in zip(linears, weights, biases, strict=True):
                linear.load_state_dict({"weight": weight, "bias": bias}, assign=True)
    return model.eval()


@torch.no_grad()
def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("text")
    parser.add_argument("--model", default="openai-community/gpt2")
    parser.add_argument("--tokens", type=int, default=12, help="how many to write")
    given = parser.parse_args()
    tokenizer = AutoTokenizer.from_pretrained(given.model)
    published = GPT2LMHeadModel.from_pretrained(given.model)
    model, tokens = converted(published), tokenizer(given.text, return_tensors="pt").input_ids
    for _ in range(given.tokens):
        tokens = torch.cat([tokens, model(tokens)[:, -1:].argmax(-1)], dim=1)
    print(tokenizer.decode(tokens[0]))
    gap = (model(tokens) - published(tokens).logits).abs().max()
    print(f"Largest gap to Transformers' logits: {gap:.1e}")


if __name__ == "__main__":
    main()
