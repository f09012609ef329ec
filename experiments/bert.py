"""BERT from zhuyi.model's blocks. It fills in each [MASK], and is compared with Transformers'."""

from argparse import ArgumentParser

import torch
from torch import Tensor, nn
from transformers import AutoTokenizer, BertForMaskedLM

from zhuyi.model import Encoder, ModelConfig
from zhuyi.model.layers import make_norm


class BERT(nn.Module):
    """The paper's encoder, with a head that guesses the token at each position."""

    def __init__(self, config: ModelConfig, longest: int) -> None:
        super().__init__()
        d_model = config.d_model
        self.embedding = nn.Embedding(config.vocab_size, d_model)
        self.positions = nn.Embedding(longest, d_model)
        self.segments = nn.Embedding(2, d_model)  # which of two sentences a token is in
        self.norm = make_norm(config)
        self.encoder = Encoder(config)
        self.head = nn.Sequential(nn.Linear(d_model, d_model), nn.GELU(), make_norm(config))
        self.output_bias = nn.Parameter(torch.zeros(config.vocab_size))

    def forward(
        self,
        tokens: Tensor,  # [batch, length]
        segments: Tensor,  # likewise
        mask: Tensor | None = None,  # likewise, and false at padding
    ) -> Tensor:  # [batch, length, vocab_size]
        x = self.embedding(tokens) + self.segments(segments)
        x = self.norm(x + self.positions.weight[: tokens.size(1)])
        return self.head(self.encoder(x, mask)) @ self.embedding.weight.T + self.output_bias


def converted(published: BertForMaskedLM) -> BERT:
    """Return a BERT with the published model's sizes and weights."""
    given, tables, head = published.config, published.bert.embeddings, published.cls.predictions
    config = ModelConfig(
        given.vocab_size,
        encoder_layers=given.num_hidden_layers,
        d_model=given.hidden_size,
        d_ff=given.intermediate_size,
        heads=given.num_attention_heads,
        activation="gelu",
        norm_epsilon=given.layer_norm_eps,
    )
    model = BERT(config, given.max_position_embeddings)
    model.output_bias = head.bias
    parts = {
        model.embedding: tables.word_embeddings,
        model.positions: tables.position_embeddings,
        model.segments: tables.token_type_embeddings,
        model.norm: tables.LayerNorm,
        model.head[0]: head.transform.dense,
        model.head[2]: head.transform.LayerNorm,
    }
    for ours, theirs in zip(model.encoder.layers, published.bert.encoder.layer, strict=True):
        parts |= {
            ours.self_attention.w_q: theirs.attention.self.query,
            ours.self_attention.w_k: theirs.attention.self.key,
            ours.self_attention.w_v: theirs.attention.self.value,
            ours.self_attention.w_o: theirs.attention.output.dense,
            ours.self_attention_block.norm: theirs.attention.output.LayerNorm,
            ours.feed_forward.w_1: theirs.intermediate.dense,
            ours.feed_forward.w_2: theirs.output.dense,
            ours.feed_forward_block.norm: theirs.output.LayerNorm,
        }
    for ours, theirs in parts.items():
        ours.load_state_dict(theirs.state_dict())
    return model.eval()


@torch.no_grad()
def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("text")
    parser.add_argument("--model", default="google-bert/bert-base-uncased")
    given = parser.parse_args()
    tokenizer = AutoTokenizer.from_pretrained(given.model)
    published = BertForMaskedLM.from_pretrained(given.model)
    inputs = tokenizer(given.text, return_tensors="pt")
    logits = converted(published)(inputs.input_ids, inputs.token_type_ids)
    for row in logits[inputs.input_ids == tokenizer.mask_token_id]:
        best = zip(*row.softmax(-1).topk(3), strict=True)
        print(", ".join(f"{tokenizer.decode(token)} {chance:.0%}" for chance, token in best))
    gap = (logits - published(**inputs).logits).abs().max()
    print(f"Largest gap to Transformers' logits: {gap:.1e}")


if __name__ == "__main__":
    main()
