"""A learner updates the model from one batch, together with the run's other processes."""

import math
from threading import Event
from typing import NamedTuple

import numpy as np
import torch

from zhuyi.config import ModelConfig
from zhuyi.corpus.tokens import TokenStore
from zhuyi.model import Transformer
from zhuyi.subwords.tokenizer import Tokenizer
from zhuyi.training.gradients.batches import Batch, Batches
from zhuyi.training.gradients.loss import Objective, sampling_chances
from zhuyi.training.gradients.optimizers import Optimizer
from zhuyi.training.gradients.steps import StoppedError, make_step
from zhuyi.training.recipes.recipe import Recipe
from zhuyi.training.team import Team


class Update(NamedTuple):
    loss: float  # summed over this process's share
    tokens: int  # of all processes
    finite: bool  # if not, the weights are unchanged
    abandoned: bool  # by this process, which was told to stop


@torch.no_grad()
def scale_start(model: Transformer, factor: float) -> None:
    """Scale the initial embeddings and sublayer outputs. Learning soon outweighs small ones."""
    for name, parameter in model.named_parameters():
        if name.endswith(("embedding.weight", "w_o.weight", "w_2.weight")):
            parameter.mul_(factor)


class Learner:
    def __init__(
        self,
        model: Transformer,
        recipe: Recipe,
        tokenizer: Tokenizer,
        stores: tuple[TokenStore, TokenStore],  # for training and validation
        team: Team,
        threads: int,
    ) -> None:
        self.model, self.recipe, self.team, (train, valid) = model, recipe, team, stores
        self.step = make_step(model, recipe, threads, team.size)
        self.optimizer = Optimizer(self.step, recipe)
        pads = team.from_leader(lambda: self.step.pads)  # machines may differ in their step
        by_length = pads or _may_have_padded(model.config, recipe)
        self.batches = Batches(train, recipe.batch_tokens, recipe.seed, by_length)
        self.valid_tokens = len(valid.target.ids)
        mine = Batch.of(valid, tokenizer.config.start).share(team.rank, team.size)
        self._valid = mine.take(np.arange(mine.pairs))  # a copy, as a step may keep its last batch
        self._tokenizer = tokenizer
        self._chances = sampling_chances(train.target.ids, model.config.vocab_size)

    def update(self, step: int, progress: float, rate: float, stop: Event) -> Update:
        recipe, team, gradient = self.recipe, self.team, self.step.flat.gradient
        batch = Batch.of(self.batches.pairs(step), self._tokenizer.config.start)
        if recipe.token_dropout:
            unknown = self._tokenizer.source.unknown, self._tokenizer.target.unknown
            random = np.random.default_rng([recipe.seed, step, 1])
            batch = batch.blanked(recipe.token_dropout, unknown, random)
        chances = self._chances if progress < recipe.sampled_share else None
        objective = Objective(recipe.label_smoothing, chances)
        mine, seed = batch.share(team.rank, team.size), [recipe.seed, step, 2 + team.rank]
        try:
            loss = self.step.gradient(mine, objective, 1 / batch.tokens, seed, stop)
            abandoned = False
        except StoppedError:
            loss, abandoned = torch.zeros(()), True
            gradient[0] = math.nan  # every process then leaves its weights alone
        team.add_up(gradient)
        finite = self.optimizer.step(rate)
        return Update(float(loss), batch.tokens, bool(finite), abandoned)  # a GPU's only wait

    def release_corpus(self) -> None:
        """Unmap the training corpus's token files, after the last update."""
        del self.batches

    def validation_loss(self) -> float:
        """Return the loss in nats for each target token, without dropout or smoothing."""
        return self.team.totals([self.step.loss(self._valid)])[0] / self.valid_tokens


def _may_have_padded(config: ModelConfig, recipe: Recipe) -> bool:
    """Return whether stored runs of this kind sorted batches by length, and so still must."""
    return config.activation != "relu" or config.output_bias or recipe.precision == "bfloat16"
