"""The stepper for GPUs: every step has the same shapes, so that it can run as one CUDA graph."""

import math
from collections.abc import Sequence
from functools import partial
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import sdpa_kernel

from zhuyi.engines.devices import ATTENTION_KERNELS
from zhuyi.errors import NotFiniteError
from zhuyi.model import MultiHeadAttention, Transformer
from zhuyi.model.attention import Cache, fused_attention
from zhuyi.model.positions import position_table
from zhuyi.search.stepper import Ids, LogProbs

MAX_KEPT = 1 << 17  # cached tokens in a workspace that waits to be used again
# The choice of attention kernels is the whole process's, and it can capture one graph at a time.
_launching = Lock()


class Room(NamedTuple):
    """The sizes of a workspace. Each is a power of two, so that it seldom has to grow."""

    slots: int = 0  # sources
    lanes: int = 0  # hypotheses of each
    source: int = 0  # tokens
    target: int = 0
    candidates: int = 0

    @property
    def size(self) -> int:
        return self.slots * self.lanes * self.target

    def fitting(self, needed: dict[str, int]) -> "Room":
        more = {k: 1 << (n - 1).bit_length() for k, n in needed.items() if n > getattr(self, k)}
        return self._replace(**more)


class Workspace:
    """The preallocated cache, and the step on it. It grows when it must, and is then captured anew.

    The hypotheses of a source share one cache, and each has a mask of the entries that are its own
    past. Reordering the beam moves only those masks.
    """

    def __init__(self, model: Transformer, banned: Sequence[int], capture: bool) -> None:
        self.model, self.room, self._capture = model, Room(), capture
        self._used, self._whole = Room(), True
        self._like = model.output.weight
        self.device = self._like.device
        self._banned = torch.tensor(list(banned), dtype=torch.long, device=self.device)
        self._layers: list[Any] = list(model.decoder.layers)
        self._cache: Cache = {}
        self._source_mask = torch.zeros(0, 0, dtype=torch.bool, device=self.device)
        self._past = torch.zeros(0, 0, 0, 0, dtype=torch.bool, device=self.device)

    def release(self, idle: list["Workspace"]) -> None:
        """Add this workspace to `idle`, unless it is large or mostly empty, which slows steps."""
        if self._whole and self.room.size <= min(MAX_KEPT, 4 * self._used.size):
            self._used = Room()
            idle.append(self)

    def make_room(self, **needed: int) -> None:
        self._used = self._used.fitting(needed)
        if self.room.fitting(needed) == self.room:
            return
        self._whole = False  # until the end, as memory may run out
        self.room = slots, lanes, source, target, _ = self.room.fitting(needed)
        config = self.model.config
        for layer in self._layers:
            for attention, places in (
                (layer.self_attention, (target, lanes)),
                (layer.cross_attention, (source,)),
            ):
                empty = self._like.new_zeros([0] * (3 + len(places)))
                key, value = self._cache.get(attention, (empty, empty))
                shape = slots, config.heads, *places
                key, value = _grown(key, *shape, config.d_k), _grown(value, *shape, config.d_v)
                self._cache[attention] = key, value
        self._source_mask = _grown(self._source_mask, slots, source)
        self._source_mask[:, :1] = True  # an empty slot must attend to something
        self._past = _grown(self._past, slots, lanes, target, lanes)
        self._table = position_table(config, target).to(self._like)
        self._inputs = torch.zeros(4, slots, lanes, dtype=torch.long, device=self.device)
        self._graph: torch.cuda.CUDAGraph | None = None
        self._whole = True

    def encode(self, slots: Tensor, tokens: Tensor, mask: Tensor) -> None:
        with _launching, sdpa_kernel(ATTENTION_KERNELS):
            memory, length = self.model.encode(tokens, mask), tokens.size(1)
        for layer in self._layers:
            projected = layer.cross_attention.keys_and_values(memory)
            for kept, new in zip(self._cache[layer.cross_attention], projected, strict=True):
                kept[slots, :, :length] = new
        self._source_mask[slots] = _grown(mask, len(mask), self.room.source)

    def step(self, inputs: np.ndarray) -> Tensor:
        """Step on each lane's token, parent lane, position and token to score: [4, slots, lanes].

        Return each lane's best tokens, then their log-probabilities, then the scored token's.
        """
        self._inputs.copy_(torch.from_numpy(inputs))
        with _launching, sdpa_kernel(ATTENTION_KERNELS):
            return self._replay() if self._capture else self._forward()

    def _replay(self) -> Tensor:
        with torch.cuda.device(self.device):
            if self._graph is None:
                past, stream = self._past.clone(), torch.cuda.Stream()
                stream.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(stream):
                    self._forward()  # libraries set themselves up, which a graph may not record
                torch.cuda.current_stream().wait_stream(stream)
                self._past.copy_(past)
                graph, mode = torch.cuda.CUDAGraph(), "thread_local"
                with torch.cuda.graph(graph, stream=stream, capture_error_mode=mode):
                    self._outputs = self._forward()
                self._graph = graph
            self._graph.replay()
        return self._outputs

    def _forward(self) -> Tensor:
        model, room = self.model, self.room
        tokens, parents, positions, following = self._inputs
        slot, lane, place = (
            torch.arange(n, device=self.device) for n in (room.slots, room.lanes, room.target)
        )
        position = positions[:, 0]
        distance = place - position[:, None]  # [slots, target]
        inherited = self._past[slot[:, None], parents] & (distance < 0)[:, None, :, None]
        own = (distance == 0)[:, None, :, None] & (lane[:, None] == lane)[None, :, None, :]
        self._past.copy_(inherited | own)
        mask, bias = self._past.flatten(2)[:, None], None
        x = model.target_embedding(tokens) * model.config.embedding_scale
        if (relative := model.decoder.position_bias) is None:
            x = x + self._table[position, None]
        else:
            buckets = relative.buckets[distance.clamp(-relative.reach, 0) + relative.reach]
            bias = relative.weight[buckets].mT[:, :, None, :, None]
            bias = bias.expand(-1, -1, -1, -1, room.lanes).flatten(3).contiguous()

        def attend(attention: MultiHeadAttention, x: Tensor) -> Tensor:
            for kept, new in zip(self._cache[attention], attention.keys_and_values(x), strict=True):
                kept[slot, :, position] = new
            key, value = (kept.flatten(2, 3) for kept in self._cache[attention])
            heads = fused_attention(attention.split_heads(attention.w_q(x)), key, value, mask, bias)
            return attention.w_o(heads.transpose(1, 2).flatten(2))

        source_mask = self._source_mask[:, None, None]
        for layer in self._layers:
            x = layer.self_attention_block(x, partial(attend, layer.self_attention))
            cross = partial(layer.cross_attention, memory=None, mask=source_mask, cache=self._cache)
            x = layer.feed_forward_block(layer.cross_attention_block(x, cross), layer.feed_forward)
        logits = model.output(model.decoder.norm(x)).float().index_fill_(2, self._banned, -math.inf)
        log_probs = logits.log_softmax(-1)
        values, best = log_probs.topk(min(room.candidates, logits.size(2)))
        # One tensor, for one transfer. float32 holds ids below 2^24 exactly.
        return torch.cat([best.float(), values, log_probs.gather(2, following[..., None])], 2)


class FixedStepper:
    def __init__(self, workspace: Workspace) -> None:
        self._space = workspace
        self._slots = self._lanes = self._lengths = np.zeros(0, np.int64)  # of each row
        self._new: list[Sequence[int]] = []

    def admit(self, sources: Sequence[Sequence[int]], /) -> None:
        self._new += sources  # only the next step's parents tell which slots are free

    def _encode_new(self, parents: Ids) -> None:
        space, sources, self._new = self._space, self._new, []
        longest = max(map(len, sources))
        taken = np.unique(self._slots[parents[parents < len(self._slots)]])
        space.make_room(slots=len(taken) + len(sources), source=max(32, longest))
        slots = np.setdiff1d(np.arange(space.room.slots), taken)[: len(sources)]
        tokens = np.array([[*source, *[0] * (longest - len(source))] for source in sources])
        mask = np.arange(longest) < np.array([*map(len, sources)])[:, None]
        space.encode(*(torch.from_numpy(array).to(space.device) for array in (slots, tokens, mask)))
        self._slots = np.concatenate([self._slots, slots])
        self._lanes = np.concatenate([self._lanes, 0 * slots])
        self._lengths = np.concatenate([self._lengths, 0 * slots])

    def step(self, tokens: Ids, parents: Ids, count: int, /) -> tuple[Ids, LogProbs]:
        best, values = np.split(self._advance(tokens, parents, 0 * tokens, count)[:, :-1], 2, 1)
        missing = (0, 0), (0, max(0, count - best.shape[1]))
        values = np.pad(values[:, :count], missing, constant_values=-np.inf)
        return np.pad(best[:, :count], missing).astype(np.int32), values

    def score(self, tokens: Ids, parents: Ids, following: Ids, /) -> LogProbs:
        return self._advance(tokens, parents, following, 1)[:, -1:]

    @torch.inference_mode()
    def _advance(self, tokens: Ids, parents: Ids, following: Ids, count: int) -> LogProbs:
        if self._new:
            self._encode_new(parents)
        space, slots, lengths = self._space, self._slots[parents], self._lengths[parents]
        _, first, source = np.unique(slots, return_index=True, return_inverse=True)
        lanes = np.arange(len(slots)) - first[source]
        longest = max(32, int(lengths.max()) + 1)
        space.make_room(lanes=int(lanes.max()) + 1, target=longest, candidates=count)
        inputs = np.zeros((4, space.room.slots, space.room.lanes), np.int64)
        inputs[:, slots, lanes] = tokens, self._lanes[parents], lengths, following
        self._slots, self._lanes, self._lengths = slots, lanes, lengths + 1
        outputs = space.step(inputs).cpu().numpy()[slots, lanes]
        if np.isnan(outputs).any():
            raise NotFiniteError
        return outputs


def _grown(old: Tensor, *shape: int) -> Tensor:
    if old.shape == shape:
        return old
    new = old.new_zeros(shape)
    new[tuple(map(slice, old.shape))] = old
    return new
