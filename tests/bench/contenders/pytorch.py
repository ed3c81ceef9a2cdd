"""PyTorch at its best: fused Adam, no subnormals, batches cut beforehand and no nn.Module."""

import itertools
import time
from typing import Any

import numpy as np
import scipy.sparse
import torch
from torch import Tensor
from torch.nn import functional

from work import Rows, Training, Turn, dense, take_turns

torch.set_flush_denormal(True)  # before any thread starts, so that they all inherit it

ACTIVATIONS: dict[str, Any] = {"relu": torch.relu_, "sigmoid": torch.sigmoid_, "tanh": torch.tanh_}


class Network:
    """With `sparse`, the first layer is an embedding bag over each row's non-zeros."""

    def __init__(self, work: Training, sparse: bool) -> None:
        self.work, self.sparse = work, sparse
        weights = [layer.weights for layer in work.layers]
        weights[0] = weights[0].T if sparse else weights[0]
        self.weights = [torch.tensor(np.ascontiguousarray(w), requires_grad=True) for w in weights]
        self.biases = [torch.tensor(layer.biases, requires_grad=True) for layer in work.layers]
        self.adam = torch.optim.Adam(self.weights + self.biases, lr=work.rate, fused=True)

    def inputs(self, x: Rows) -> Any:
        if not self.sparse:
            return torch.tensor(dense(x))
        csr = scipy.sparse.csr_array(x)
        return [torch.tensor(each) for each in (csr.indices, csr.indptr[:-1], csr.data)]

    def batches(self, x: Rows, y: Any) -> list[tuple[Any, Tensor]]:
        cuts = [slice(at, at + self.work.batch) for at in range(0, x.shape[0], self.work.batch)]
        if y is None:
            targets = torch.tensor(dense(x))
        elif self.work.layers[-1].activation == "softmax":
            targets = torch.tensor(y).long()
        else:
            targets = torch.tensor(y).float().reshape(len(y), -1)
        if y is None and not self.sparse:
            return [(targets[cut], targets[cut]) for cut in cuts]
        return [(self.inputs(x[cut]), targets[cut]) for cut in cuts]

    def loss(self, x: Any, y: Tensor) -> Tensor:
        if self.sparse:
            x = functional.embedding_bag(
                x[0], self.weights[0], x[1], mode="sum", per_sample_weights=x[2]
            )
            x = x + self.biases[0]
        else:
            x = functional.linear(x, self.weights[0], self.biases[0])
        for layer, weights, biases in zip(
            self.work.layers, self.weights[1:], self.biases[1:], strict=False
        ):
            x = x if layer.activation == "linear" else ACTIVATIONS[layer.activation](x)
            x = functional.linear(x, weights, biases)
        last = self.work.layers[-1].activation
        if last == "softmax":
            return functional.cross_entropy(x, y)
        if last == "sigmoid":
            return functional.binary_cross_entropy_with_logits(x, y)
        return functional.mse_loss(x, y, reduction="sum") * (0.5 / len(y))

    def step(self, x: Any, y: Tensor) -> float:
        self.adam.zero_grad()
        loss = self.loss(x, y)
        torch.autograd.backward(loss)
        self.adam.step()
        return loss.item()


def train(turn: Turn, work: Training, sparse: bool) -> None:
    """An epoch a turn, which gives its mean loss."""
    network = Network(work, sparse)
    batches = network.batches(work.x, work.y)
    take_turns(turn, lambda: [network.step(*batch) for batch in batches], np.mean)


def reach(turn: Turn, work: Training, test: Rows, goal: float, allowed: float) -> None:
    """Trains an autoencoder until its test error is `goal`, or for `allowed` seconds of steps.

    The rate warms up and then decays to 0 over that time. Shuffling and scoring are off the
    clock. Gives the seconds taken and the best error.
    """
    network = Network(work, sparse=True)
    test_batches = network.batches(test, None)
    spent, best = 0.0, np.inf
    for epoch in itertools.count():
        order = np.random.default_rng(epoch).permutation(work.x.shape[0])
        for batch in network.batches(work.x[order], None):
            start, share = time.perf_counter(), spent / allowed
            network.adam.param_groups[0]["lr"] = work.rate * min(20 * share, 1 - share)
            network.step(*batch)
            spent += time.perf_counter() - start
            if spent >= allowed:
                break
        with torch.no_grad():
            squares = sum(2 * len(y) * network.loss(x, y).item() for x, y in test_batches)
        best = min(best, squares / test.shape[0])
        if best <= goal or spent >= allowed:
            break
    turn(spent, best)
