"""GPT, BERT and rotary positions, against Transformers' own."""

import bert
import gpt
import torch
import transformers
from checkpoints import randomize
from rotary import rotated
from torch.testing import assert_close
from transformers.models.gptj.modeling_gptj import apply_rotary_pos_emb, create_sinusoidal_positions

TOKENS = torch.tensor([[5, 9, 3, 7, 7, 2], [4, 8, 6, 1, 0, 0]])


def test_gpt_has_the_logits_of_gpt_2():
    sizes = {"n_embd": 24, "n_layer": 2, "n_head": 3, "n_positions": 8}
    config = transformers.GPT2Config(vocab_size=11, bos_token_id=1, eos_token_id=1, **sizes)
    published = randomize(transformers.GPT2LMHeadModel(config))
    assert_close(gpt.converted(published)(TOKENS), published(TOKENS).logits)


def test_bert_has_the_logits_of_bert_with_two_segments_and_padding():
    sizes = {"hidden_size": 24, "num_hidden_layers": 2, "num_attention_heads": 3}
    config = transformers.BertConfig(vocab_size=11, intermediate_size=40, **sizes)
    published = randomize(transformers.BertForMaskedLM(config))
    segments, mask = (torch.arange(6) > 2).long().expand(2, -1), TOKENS > 0
    expected = published(TOKENS, attention_mask=mask.long(), token_type_ids=segments).logits
    assert_close(bert.converted(published)(TOKENS, segments, mask), expected)


def test_the_rotation_is_that_of_gpt_j():
    torch.manual_seed(0)
    x = torch.randn(2, 3, 7, 8)  # [batch, heads, length, d_k]
    sin, cos = create_sinusoidal_positions(7, 8)[None].chunk(2, dim=-1)
    assert_close(rotated(x), apply_rotary_pos_emb(x.transpose(1, 2), sin, cos).transpose(1, 2))
