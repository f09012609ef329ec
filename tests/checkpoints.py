"""Small Transformers checkpoints with random weights, and Transformers as the oracle for them."""

import io
import json
import random

import torch
import transformers
from safetensors.torch import save_file
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer
from support import TRAINING_PAIRS
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

from zhuyi.engines.loading import load_model
from zhuyi.search.requests import SearchOptions
from zhuyi.store.folder import open_model
from zhuyi.store.parameters import load_transformer
from zhuyi.translation.model_input import make_request

ENGLISH, CHINESE = zip(*TRAINING_PAIRS[:300], strict=True)
TAGS = [">>yue<<", ">>cmn_Hans<<", ">>cmn_Hant<<"]


def sentencepiece(sentences, size, **options):
    model = io.BytesIO()
    options |= {
        "vocab_size": size,
        "hard_vocab_limit": False,
        "minloglevel": 2,
        "character_coverage": 1,
    }
    SentencePieceTrainer.train(sentence_iterator=iter(sentences), model_writer=model, **options)
    return model.getvalue()


def shuffled_ids(models, extra):
    processors = [SentencePieceProcessor(model_proto=model) for model in models]
    pieces = sorted(
        {p.id_to_piece(i) for p in processors for i in range(len(p))} - {"<s>"} | set(extra)
    )
    random.Random(0).shuffle(pieces)
    return {piece: token for token, piece in enumerate([*pieces, "<pad>"])}


@torch.no_grad()
def randomize(model, half=False):
    torch.manual_seed(0)
    for name, tensor in [*model.named_parameters(), *model.named_buffers()]:
        if "embed_positions" not in name and tensor.is_floating_point():
            tensor.normal_("norm.weight" in name, 0.2)
            tensor.copy_(tensor.half() if half else tensor)
    return model.eval()


def marian(folder, separate=False, tags=False, stale=False, half=False, pickled=False, **settings):
    """Every one has an output bias, a shuffled vocab.json, and so an end token that is not 0."""
    folder.mkdir()
    source, target = sentencepiece(ENGLISH, 120), sentencepiece(CHINESE, 220)
    source_ids = shuffled_ids([source] if separate else [source, target], TAGS * tags)
    target_ids = shuffled_ids([target], []) if separate else source_ids
    assert target_ids["</s>"] != 0
    (folder / "source.spm").write_bytes(source)
    (folder / "target.spm").write_bytes(target)
    (folder / "vocab.json").write_text(json.dumps(source_ids))
    if separate:
        (folder / "target_vocab.json").write_text(json.dumps(target_ids))
    options = {"source_lang": "eng", "target_lang": "zho", "separate_vocabs": separate}
    (folder / "tokenizer_config.json").write_text(json.dumps(options))
    (folder / "README.md").write_text(
        "---\ntags:\n- translation\nlicense: cc-by-4.0\n---\nA model.\n"
    )

    # Transformers gives both embeddings the same padding row, so both must be large enough.
    shape = {
        "vocab_size": max(len(source_ids), len(target_ids)),
        "decoder_vocab_size": len(target_ids),
    }
    shape |= {"d_model": 24, "encoder_layers": 2, "decoder_layers": 1, "scale_embedding": True}
    for stack in "encoder", "decoder":
        shape |= {f"{stack}_ffn_dim": 40, f"{stack}_attention_heads": 3}
    config = transformers.MarianConfig(
        **shape | {"activation_function": "swish"} | settings,
        share_encoder_decoder_embeddings=not separate,
        pad_token_id=target_ids["<pad>"],
        decoder_start_token_id=target_ids["<pad>"],
        eos_token_id=target_ids["</s>"],
        forced_eos_token_id=None,
    )
    model = randomize(transformers.MarianMTModel(config), half)
    config.save_pretrained(folder)
    tensors = {name: (x.half() if half else x).clone() for name, x in model.state_dict().items()}
    if stale:
        tensors["lm_head.weight"].normal_()
    if pickled:
        torch.save(tensors, folder / "pytorch_model.bin")
    else:
        save_file(tensors, folder / "model.safetensors")
    return model


def t5(folder, family="T5", head=False, dtype=torch.float32, symbols=None, **settings):
    """With `head`, the output layer has weights of its own."""
    tasks = {
        f"translation_en_to_{code}": {"prefix": f"translate English to {name}: "}
        for code, name in [("fr", "French"), ("de", "German")]
    }
    shape = {
        "vocab_size": 140,
        "d_model": 24,
        "d_kv": 5,
        "d_ff": 40,
        "num_layers": 2,
        "num_heads": 3,
    }
    shape |= {"num_decoder_layers": 1, "decoder_start_token_id": 0, "task_specific_params": tasks}
    config = getattr(transformers, f"{family}Config")(**shape | settings)
    model = getattr(transformers, f"{family}ForConditionalGeneration")(config)
    if head:
        model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.clone())
    randomize(model).to(dtype).save_pretrained(folder, max_shard_size="30KB")
    prefixes = [task["prefix"] for task in tasks.values()]
    symbols = symbols or {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
    (folder / "spiece.model").write_bytes(sentencepiece([*ENGLISH, *prefixes], 128, **symbols))
    return model.float()


def madlad(folder):
    """Its decoder starts from id 0, which is not its padding. Some of its tags are no language."""
    tags = ["<2zh_Hant>", "<2zh>", "<2de>", "<2en>", "<2Cyrl>", "<2RU>", "<2translate>"]
    return t5(
        folder,
        head=True,
        symbols={"user_defined_symbols": tags},
        feed_forward_proj="gated-gelu",
        tie_word_embeddings=False,
        task_specific_params=None,
        pad_token_id=1,
        eos_token_id=2,
    )


def m2m100(folder, nllb=False):
    """The model and its tokenizer. config.json has the published ones' keys, at a small size."""
    folder.mkdir()
    pieces = sentencepiece(ENGLISH + CHINESE, 400, model_type="bpe")
    (folder / "sentencepiece.bpe.model").write_bytes(pieces)
    if nllb:
        tokenizer = transformers.NllbTokenizer.from_pretrained(
            folder, extra_special_tokens=FAIRSEQ_LANGUAGE_CODES
        )
        tokenizer.save_pretrained(folder)
    else:
        names = [name for name in shuffled_ids([pieces], []) if not name.startswith("<")]
        ids = {name: i for i, name in enumerate(["<s>", "<pad>", "</s>", "<unk>", *names])}
        (folder / "vocab.json").write_text(json.dumps(ids))
        tokenizer = transformers.M2M100Tokenizer.from_pretrained(folder)
    saved = {
        "architectures": ["M2M100ForConditionalGeneration"],
        "model_type": "m2m_100",
        "activation_function": "relu",
        **{"activation_dropout": 0.0, "attention_dropout": 0.1, "dropout": 0.1, "init_std": 0.02},
        **{"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 2},
        **{"d_model": 24, "num_hidden_layers": 2, "max_position_embeddings": 1024},
        **{"is_encoder_decoder": True, "scale_embedding": True, "use_cache": True},
        "vocab_size": 608 if nllb else 509,  # a few more rows than pieces, as in both
    }
    for stack in "encoder", "decoder":
        sizes = {"layers": 2, "attention_heads": 3, "ffn_dim": 40, "layerdrop": 0.05}
        saved |= {f"{stack}_{key}": size for key, size in sizes.items()}
    (folder / "config.json").write_text(json.dumps(saved))
    config = transformers.AutoConfig.from_pretrained(folder)
    model = randomize(transformers.M2M100ForConditionalGeneration(config))
    torch.save(model.state_dict(), folder / "pytorch_model.bin")
    (folder / "README.md").write_text(f"---\nlicense: {'cc-by-nc-4.0' if nllb else 'mit'}\n---\n")
    return model, tokenizer


@torch.no_grad()
def logit_gap(folder, oracle, source, target):
    """The largest difference between the logits of a model folder and of a Transformers model."""
    description, weights = open_model(folder)
    start = description.tokenizer.config.start
    source, target = torch.tensor([source]), torch.tensor([[start, *target]])
    ours = load_transformer(description.config, weights.read)(source, target)
    return (ours - oracle(input_ids=source, decoder_input_ids=target).logits).abs().max().item()


def our_greedy(folder, text, source=None, to=None):
    """The ids that search finds in float32, before anything mends a random model's loops."""
    description, _, scheduler = load_model(folder, precision="float32", threads=1)
    description, language = description.choose(source, to)
    request = make_request(description, language, description.tokenizer.source.encode(text))
    [[best]] = scheduler.search([request._replace(max_length=12)], SearchOptions(beam=1))
    return best.tokens


def greedy(oracle, source, length, **options):
    """Transformers' output ids."""
    options |= {"num_beams": 1, "do_sample": False, "max_new_tokens": length, "min_new_tokens": 1}
    source = torch.tensor([source])
    return oracle.generate(source, attention_mask=torch.ones_like(source), **options)[
        0, 1:
    ].tolist()
