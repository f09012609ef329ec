import pytest
import torch
from support import ODD, VARIANTS, random_weights, tokenizer
from torch import nn
from torch.testing import assert_close

from zhuyi.model import Decoder, Encoder, ModelConfig, Transformer, sinusoidal_positions
from zhuyi.model.layers import FeedForward
from zhuyi.store.description import Description, Task
from zhuyi.store.folder import open_model, save_model
from zhuyi.store.parameters import load_transformer, weights_of
from zhuyi.store.weights import weight_shapes

every_variant = pytest.mark.parametrize("settings", VARIANTS.values(), ids=VARIANTS)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def make(settings, vocab_size=50):
    config = ModelConfig(vocab_size, **settings)
    return load_transformer(config, random_weights(config).get)


def test_base_has_the_papers_size():
    with torch.device("meta"):
        model = Transformer(ModelConfig(vocab_size=37_000))
    assert 63.0e6 <= sum(p.numel() for p in model.parameters()) <= 63.1e6


@every_variant
def test_the_stored_tensors_are_the_models_parameters(settings):
    model = make(settings)
    assert {n: tuple(p.shape) for n, p in model.named_parameters()} == weight_shapes(model.config)


def test_embeddings_are_scaled_and_positions_added():
    model, tokens = make(ODD), torch.randint(50, (2, 9))
    expected = model.target_embedding.weight[tokens] * 42**0.5 + sinusoidal_positions(9, 42)
    assert_close(model.embed(model.source_embedding, tokens, None), expected)


@pytest.mark.parametrize("tied", [True, False])
def test_tying_survives_save_and_load(tmp_path, tied):
    model = make(ODD | {"tie_source": tied, "tie_output": tied}, len(tokenizer().target))
    description = Description(model.config, tokenizer(), Task("en", {"zh": []}, 64))
    save_model(tmp_path, description, weights_of(model), "")
    description, weights = open_model(tmp_path)
    loaded = load_transformer(description.config, weights.read)
    assert (loaded.source_embedding.weight is loaded.target_embedding.weight) == tied
    assert (loaded.output.weight is loaded.target_embedding.weight) == tied
    tokens = torch.randint(50, (1, 5))
    assert torch.equal(loaded(tokens, tokens), model(tokens, tokens))


@every_variant
def test_more_padding_changes_no_output(settings):
    model, source, target = make(settings), torch.randint(50, (1, 11)), torch.randint(50, (1, 8))
    padded = model(source, target, torch.arange(11)[None] < 4)
    assert_close(padded[:, :5], model(source[:, :4], target[:, :5]))


@every_variant
def test_a_later_token_changes_no_earlier_output(settings):
    model, source, target = make(settings), torch.randint(50, (1, 6)), torch.randint(49, (1, 8))
    changed = target.clone()
    changed[0, 5] = 49
    before, after = model(source, target), model(source, changed)
    assert torch.equal(before[:, :5], after[:, :5])
    assert not torch.allclose(before[:, 5], after[:, 5])


@every_variant
def test_cached_steps_equal_the_full_pass(settings):
    model, source, target = make(settings), torch.randint(50, (2, 7)), torch.randint(50, (2, 20))
    mask = torch.arange(7) < torch.tensor([[7], [3]])
    memory, cache, steps = model.encode(source, mask), {}, []
    for tokens in target.split([1, 1, 3, *[1] * 15], dim=1):
        steps.append(model.decode(tokens, None if cache else memory, mask, cache=cache))
    assert_close(model.output(torch.cat(steps, 1)), model(source, target, mask), atol=1e-4, rtol=0)


def test_every_decoder_layer_attends_to_the_last_encoder_layer():
    model, seen = make(ODD), []
    model.encoder.layers[-1].register_forward_hook(lambda _, __, output: seen.append(output))
    for layer in model.decoder.layers:
        layer.cross_attention.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[1]))
    model(torch.randint(50, (1, 6)), torch.randint(50, (1, 4)))
    assert len(seen) == 4 and all(memory is seen[0] for memory in seen)


def test_feed_forward_is_equation_two():
    layer, x = FeedForward(ModelConfig(50, **ODD)), torch.randn(2, 3, 42)
    w_1, b_1, w_2, b_2 = layer.parameters()
    assert_close(layer(x), (x @ w_1.T + b_1).clamp(min=0) @ w_2.T + b_2)


def test_each_stack_works_alone_and_shares_no_weights():
    config = ModelConfig(50, **ODD)
    encoder, decoder = Encoder(config), Decoder(config)
    assert (len(encoder.layers), len(decoder.layers)) == (2, 3)
    memory = encoder(torch.randn(4, 6, 42))
    assert memory.shape == (4, 6, 42)
    assert decoder(torch.randn(4, 9, 42), memory).shape == (4, 9, 42)
    for stack in encoder, decoder:
        assert len(list(stack.parameters())) == len(stack.state_dict())


def copy_layer(ours, theirs):
    attentions = [(ours.self_attention, theirs.self_attn)]
    blocks = [ours.self_attention_block, ours.feed_forward_block]
    if hasattr(ours, "cross_attention"):
        attentions.append((ours.cross_attention, theirs.multihead_attn))
        blocks.insert(1, ours.cross_attention_block)
    for mine, other in attentions:
        other.in_proj_weight.data = torch.cat([mine.w_q.weight, mine.w_k.weight, mine.w_v.weight])
        other.in_proj_bias.data = torch.cat([mine.w_q.bias, mine.w_k.bias, mine.w_v.bias])
        other.out_proj = mine.w_o
    for number, block in enumerate(blocks, 1):
        setattr(theirs, f"norm{number}", block.norm)
    theirs.linear1, theirs.linear2 = ours.feed_forward.w_1, ours.feed_forward.w_2


@pytest.mark.filterwarnings("ignore:enable_nested_tensor")
@pytest.mark.parametrize("norm_first", [False, True])
def test_the_stacks_equal_torch_nn_transformer(norm_first):
    model = make(ODD | {"norm_first": norm_first})
    oracle = nn.Transformer(42, 3, 2, 3, 75, dropout=0, batch_first=True, norm_first=norm_first)
    for ours, theirs in (model.encoder, oracle.encoder), (model.decoder, oracle.decoder):
        theirs.norm = ours.norm
        for pair in zip(ours.layers, theirs.layers, strict=True):
            copy_layer(*pair)
    source, target = torch.randn(2, 7, 42), torch.randn(2, 5, 42)
    mask = torch.arange(7) < torch.tensor([[7], [4]])
    expected = oracle(
        source,
        target,
        tgt_mask=nn.Transformer.generate_square_subsequent_mask(5),
        src_key_padding_mask=~mask,
        memory_key_padding_mask=~mask,
    )
    assert_close(model.decoder(target, model.encoder(source, mask), mask), expected)
