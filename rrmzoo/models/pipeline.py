"""Paper 1's two networks in a row for one OFDMA cell (section V-C1)."""

from typing import Any

import keras
import numpy as np
from keras import ops

from rrmzoo.models.allocation_model import AllocationModel, Batch
from rrmzoo.models.parts.assignment import choice_loss, chosen_users, cross_entropy
from rrmzoo.models.power_dnn import PowerDNN
from rrmzoo.models.subcarrier_dnn import SubcarrierDNN
from solvers.arrays import Tensor
from solvers.problems import OFDMA, SingleLink
from solvers.problems.single_link import SingleLinkForm


@keras.saving.register_keras_serializable("rrmzoo")
class Pipeline(AllocationModel):
    """Network A gives each subcarrier to a user, and network B spreads the budget over them.

    Args:
        a_depth: Hidden layers of A, each of `a_width` nodes; likewise for B.
        scale: The input of both, and `head` the output of B, as in `PowerDNN`.

    Attributes:
        a: A `SubcarrierDNN`, and `b` a `PowerDNN`. Each is a model of its own, which shares its
            weights with the pipeline.
    """

    PROBLEM = OFDMA
    OBJECTIVES = ("rate",)
    KEYWORDS = ()

    def __init__(
        self,
        users: int = 4,
        subcarriers: int = 32,
        a_depth: int = 1,
        a_width: int = 200,
        b_depth: int = 3,
        b_width: int = 100,
        scale: str = "log",
        head: str = "leaky_relu",
        **kwargs: Any,
    ) -> None:
        a = SubcarrierDNN(users, subcarriers, a_depth, a_width, scale, name="a")
        b = PowerDNN(subcarriers, b_depth, b_width, scale, head, name="b")
        super().__init__(sizes=a.sizes, **kwargs)
        self.a, self.b = a, b
        self.build()

    def assigned(self, problem: OFDMA) -> SingleLink:
        """Return the problem that B sees: on each subcarrier, the user that A chooses."""
        chosen, fields = self.a.allocate(problem[:].replace(max_power=1.0)) > 0, problem.fields()
        gain = (chosen * fields["gain"]).sum(axis=1)
        noise = (chosen * fields["noise"][..., np.newaxis]).sum(axis=1)
        link = SingleLink(gain, noise=noise, max_power=fields["max_power"])
        return link[0] if problem.single else link

    def propose(self, x: Tensor, training: bool = False) -> Tensor:
        mask = chosen_users(self.a.logits(x), training)
        power = self.b.propose(ops.sum(ops.stop_gradient(mask) * x, axis=1))
        return mask * ops.expand_dims(power, 1)

    def objective_loss(self, x: Tensor, actual: Any, progress: Tensor) -> Tensor:
        """Train A on the choice, and B on the rate of the users that A chooses."""
        logits = self.a.logits(x)
        seen, scored = (ops.sum(chosen_users(logits) * snr, axis=1) for snr in (x, actual.snr))
        power_loss = self.b.objective_loss(seen, SingleLinkForm(ops, scored), progress)
        return choice_loss(logits, actual) + power_loss

    def label_loss(self, x: Tensor, labels: Tensor) -> Tensor:
        """Train A on the labels' users, and B on their powers."""
        logits = self.a.logits(x)
        seen = ops.sum(chosen_users(logits) * x, axis=1)
        return cross_entropy(logits, labels) + self.b.label_loss(seen, ops.sum(labels, axis=1))

    def augment(self, rng: np.random.Generator, batch: Batch) -> Batch:
        return self.a.augment(rng, batch)
