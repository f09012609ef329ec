"""A tracer runs zhuyi.model on one pair, and records its attention."""

import math
from collections.abc import Sequence
from threading import Lock
from typing import Any

import torch
from torch import Tensor

from zhuyi.base.hardware import thread_count
from zhuyi.engines.devices import torch_threads
from zhuyi.errors import NotFiniteError
from zhuyi.explorer.trace import Attention, Trace
from zhuyi.model import MultiHeadAttention
from zhuyi.model.positions import position_table
from zhuyi.store.description import Description
from zhuyi.store.parameters import load_transformer
from zhuyi.store.weights import WeightFile

CANDIDATES = 5
MIN_POSITIONS = 48  # enough rows for the table's pattern to show


class Tracer:
    """Traces pairs with a float32 copy of the model. Threads may share one."""

    def __init__(self, description: Description, weights: WeightFile) -> None:
        self._description, self._lock = description, Lock()
        self._threads = thread_count(None)  # PyTorch's own default ignores a CPU quota
        with torch_threads(self._threads):
            self._model = load_transformer(description.config, weights.read)

    @torch.inference_mode()
    def _run(
        self, source: Sequence[int], target: Sequence[int], watched: Sequence[Any]
    ) -> tuple[Tensor, dict[Any, tuple[Tensor, Tensor, Tensor | None]]]:
        """Return the decoder's output, and each watched attention's weights, scores and bias."""
        heard = {}

        def listen(attention: MultiHeadAttention, arguments: tuple[Any, ...]) -> None:
            x, memory, mask, *rest = arguments
            bias = rest[0] if rest else None
            query = attention.split_heads(attention.w_q(x))
            scores = query @ attention.keys_and_values(memory)[0].mT
            weights = attention.weights(x, memory, mask, bias)
            heard[attention] = weights[0], scores[0], None if bias is None else bias[0]

        inputs = [self._description.tokenizer.config.start, *target[:-1]]
        with self._lock, torch_threads(self._threads):
            hooks = [attention.register_forward_pre_hook(listen) for attention in watched]
            try:
                memory = self._model.encode(torch.tensor([source]))
                output = self._model.decode(torch.tensor([inputs]), memory)[0]
            finally:
                for hook in hooks:
                    hook.remove()
        if not output.isfinite().all():
            raise NotFiniteError
        return output, heard

    @torch.inference_mode()
    def trace(self, source: Sequence[int], target: Sequence[int], /, **facts: Any) -> Trace:
        model, config, tokenizer = self._model, self._model.config, self._description.tokenizer
        encoder = [layer.self_attention for layer in model.encoder.layers]
        decoder = [layer.self_attention for layer in model.decoder.layers]
        cross = [layer.cross_attention for layer in model.decoder.layers]
        output, heard = self._run(source, target, encoder + decoder + cross)
        logits = model.output(output)
        # As in search. A language's tag may still open the output.
        logits[:, [token for token in tokenizer.config.banned if token != target[0]]] = -math.inf
        probabilities = logits.softmax(-1)
        chances, best = probabilities.topk(min(CANDIDATES, config.vocab_size))

        def view(attentions: list[Any], queries: list[str], keys: list[str]) -> Attention:
            weights, scores, biases = zip(*map(heard.__getitem__, attentions), strict=True)
            bias = None if biases[0] is None else biases[0].numpy()
            stacked = torch.stack(weights).numpy(), torch.stack(scores).numpy()
            return Attention(queries, keys, *stacked, bias)

        piece = tokenizer.target.piece
        read, written = [*map(tokenizer.source.piece, source)], [*map(piece, target)]
        fed = [piece(tokenizer.config.start), *written[:-1]]
        table = position_table(config, max(len(source), len(target), MIN_POSITIONS))
        return Trace(
            **facts,
            source_tokens=read,
            target_tokens=written,
            probabilities=probabilities[range(len(target)), list(target)].numpy(),
            candidates=[
                list(zip(map(piece, tokens), values, strict=True))
                for tokens, values in zip(best.tolist(), chances.tolist(), strict=True)
            ],
            encoder=view(encoder, read, read),
            decoder=view(decoder, fed, fed),
            cross=view(cross, written, read),  # a row is named for what its step wrote
            positions=None if config.positions == "relative" else table.numpy(),
            config=config,
            capped=target[-1] != tokenizer.config.end,
        )
