"""The stepper that runs zhuyi.model: the reference for the others."""

import math
import os
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import cast

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from zhuyi.engines.attention_weights import Sentences, weights_in_batches
from zhuyi.engines.devices import find_device, torch_threads
from zhuyi.engines.fixed import FixedStepper, Workspace
from zhuyi.errors import NotFiniteError
from zhuyi.model import Transformer
from zhuyi.model.attention import Cache, causal_mask
from zhuyi.model.layers import DecoderLayer
from zhuyi.model.stacks import padding_mask
from zhuyi.search.stepper import IdPair, Ids, LogProbs, Stepper
from zhuyi.store.description import Description
from zhuyi.store.parameters import load_transformer
from zhuyi.store.weights import Floats, WeightFile


class TorchBackend:
    def __init__(
        self,
        description: Description,
        weights: WeightFile,
        precision: str,
        device: str,
        threads: int,
        fixed_shapes: bool = False,  # use the fixed-shape stepper, as a GPU always does
    ) -> None:
        self.name, self._description = f"PyTorch {precision} ({device})", description
        self._banned, self._threads = description.tokenizer.config.banned, threads
        place, dtype = find_device(device), getattr(torch, precision)
        with torch_threads(threads):
            self._model = load_transformer(description.config, weights.read, place, dtype)
        self._fixed, self._idle = fixed_shapes or place.type == "cuda", list[Workspace]()
        self._capture = place.type == "cuda" and os.environ.get("ZHUYI_CUDA_GRAPHS") == "1"

    def stepper(self) -> Stepper:
        if not self._fixed:
            return TorchStepper(self._model, self._banned, self._threads)
        try:
            workspace = self._idle.pop()
        except IndexError:
            workspace = Workspace(self._model, self._banned, self._capture)
        stepper = FixedStepper(workspace)
        weakref.finalize(stepper, workspace.release, self._idle)  # its graph serves the next one
        return stepper

    def cross_attention(self, pairs: Iterable[IdPair], /) -> Iterator[Floats]:
        return weights_in_batches(self._description, self._attention_weights, pairs)

    @torch.inference_mode()
    def _attention_weights(self, sources: Sentences, inputs: Sentences, depth: int) -> list[Floats]:
        model, device = self._model, self._model.output.weight.device
        (source, source_mask), (target, _) = _padded(sources, device), _padded(inputs, device)
        *before, layer = cast(list[DecoderLayer], model.decoder.layers)[: depth + 1]
        length, visible = target.size(1), padding_mask(source_mask)
        mask, bias = causal_mask(length, length, device), model.decoder.bias(length, length)
        with torch_threads(self._threads):
            memory = model.encode(source, source_mask)
            x = model.embed(model.target_embedding, target, None)
            for earlier in before:
                x = earlier(x, mask, bias, memory, visible, None)
            x = layer.self_attention_block(x, lambda x: layer.self_attention(x, x, mask, bias))
            x = layer.cross_attention_block.norm(x) if model.config.norm_first else x
            weights = layer.cross_attention.weights(x, memory, visible).float().mean(1)
        pairs = zip(weights.cpu().numpy(), sources, inputs, strict=True)
        return [matrix[: len(fed), : len(read)] for matrix, read, fed in pairs]


class TorchStepper:
    """A stepper that gives each source equally many batch rows (lanes), which share its memory.

    Outputs of different ages line up at their last token, with padding on the left.
    """

    def __init__(self, model: Transformer, banned: Sequence[int], threads: int) -> None:
        self._model, self._banned, self._threads = model, list(banned), threads
        self._device = model.output.weight.device
        layers = cast(list[DecoderLayer], model.decoder.layers)
        self._self_attentions = [layer.self_attention for layer in layers]
        self._cross_attentions = [layer.cross_attention for layer in layers]
        self._cache: Cache = {}
        self._source_mask = torch.zeros(0, 0, dtype=torch.bool, device=self._device)
        self._source_lengths = np.zeros(0, np.int64)
        # For each row: its source, its place in the self-attention cache, and its length.
        self._sources = self._lanes = self._lengths = np.zeros(0, np.int64)

    def _tensor(self, values: object) -> Tensor:
        return torch.as_tensor(values, dtype=torch.long, device=self._device)

    @torch.inference_mode()
    def admit(self, sources: Sequence[Sequence[int]], /) -> None:
        lengths = np.array([len(source) for source in sources])
        tokens, mask = _padded(sources, self._device)
        with torch_threads(self._threads):
            memory = self._model.encode(tokens, mask)
            for attention in self._cross_attentions:
                key, value = attention.keys_and_values(memory)
                if attention in self._cache:
                    old_key, old_value = self._cache[attention]
                    key, value = _stack(old_key, key, 2), _stack(old_value, value, 2)
                self._cache[attention] = key.contiguous(), value.contiguous()
        self._source_mask = _stack(self._source_mask, mask, 1)
        new = len(self._source_lengths) + np.arange(len(sources))
        self._source_lengths = np.concatenate([self._source_lengths, lengths])
        self._sources = np.concatenate([self._sources, new])
        # A row with no output sees nothing of its lane, so any lane will do.
        self._lanes = np.concatenate([self._lanes, 0 * new])
        self._lengths = np.concatenate([self._lengths, 0 * new])

    @torch.inference_mode()
    def step(self, tokens: Ids, parents: Ids, count: int, /) -> tuple[Ids, LogProbs]:
        with torch_threads(self._threads):
            log_probs = self._advance(tokens, parents)
            values, best = log_probs.topk(min(count, log_probs.size(1)))
        missing = (0, count - best.size(1))
        values, best = pad(values, missing, value=-math.inf), pad(best, missing)
        return best.int().cpu().numpy(), _checked(values)

    @torch.inference_mode()
    def score(self, tokens: Ids, parents: Ids, following: Ids, /) -> LogProbs:
        with torch_threads(self._threads):
            log_probs = self._advance(tokens, parents)
        return _checked(log_probs.gather(1, self._tensor(following)[:, None]))

    def _advance(self, tokens: Ids, parents: Ids) -> Tensor:
        kept, first, sources, counts = np.unique(
            self._sources[parents], return_index=True, return_inverse=True, return_counts=True
        )
        if len(kept) < len(self._source_lengths):
            self._keep_sources(kept)
        lanes = sources * counts.max() + np.arange(len(parents)) - first[sources]
        row_in = np.zeros(len(kept) * counts.max(), np.int64)  # spare lanes repeat row 0
        row_in[lanes] = np.arange(len(parents))
        lengths = self._lengths[parents]

        past, origins = int(lengths.max()), self._tensor(self._lanes[parents][row_in])
        for attention in self._self_attentions:
            if attention in self._cache:
                key, value = (x[:, :, x.size(2) - past :] for x in self._cache[attention])
                key, value = key.index_select(0, origins), value.index_select(0, origins)
                self._cache[attention] = key, value
        mask = self._tensor(range(past + 1)) >= self._tensor(past - lengths[row_in])[:, None]
        target = self._tensor(tokens[row_in])[:, None]
        x = self._model.decode(target, None, self._source_mask, mask, self._cache)
        self._sources, self._lanes, self._lengths = sources, lanes, lengths + 1

        logits = self._model.output(x[self._tensor(lanes), 0]).float()
        logits[:, self._banned] = -math.inf
        return logits.log_softmax(dim=-1)

    def _keep_sources(self, kept: np.ndarray) -> None:
        self._source_lengths = self._source_lengths[kept]
        index, longest = self._tensor(kept), self._source_lengths.max()
        self._source_mask = self._source_mask[index, :longest]
        for attention in self._cross_attentions:
            key, value = (x[:, :, :longest].index_select(0, index) for x in self._cache[attention])
            self._cache[attention] = key, value


def _padded(sentences: Sentences, device: torch.device) -> tuple[Tensor, Tensor]:
    """Return the padded ids, and a mask that is false at padding."""
    longest = max(map(len, sentences))
    ids = torch.tensor([[*s, *[-1] * (longest - len(s))] for s in sentences], device=device).long()
    return ids.clamp(min=0), ids >= 0


def _stack(old: Tensor, new: Tensor, axis: int) -> Tensor:
    """Join two tensors along the batch, padding the shorter along `axis` with zeros."""
    length, later = max(old.size(axis), new.size(axis)), (0, 0) * (new.dim() - axis - 1)
    return torch.cat([pad(x, (*later, 0, length - x.size(axis))) for x in (old, new)])


def _checked(log_probs: Tensor) -> LogProbs:
    values = log_probs.cpu().numpy()
    if np.isnan(values).any():
        raise NotFiniteError
    return values
