"""JAX at its best: a whole epoch under jit and lax.scan, compiled in the warm-up turn."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse

from work import Array, Training, Turn, dense, take_turns

ACTIVATIONS = {"linear": lambda x: x, "relu": jax.nn.relu, "sigmoid": jax.nn.sigmoid}


def sparse_batches(work: Training) -> list[Array]:
    """Each batch's rows, columns and values, padded with zeros to one length."""
    starts = range(0, work.x.shape[0], work.batch)
    parts = [scipy.sparse.coo_array(work.x[at : at + work.batch]) for at in starts]
    most = max(part.nnz for part in parts)
    return [
        np.stack([np.pad(getattr(part, name), (0, most - part.nnz)) for part in parts])
        for name in ("row", "col", "data")
    ]


def loss(parameters: Any, x: Any, y: Any, work: Training) -> Any:
    for (weights, biases), layer in zip(parameters, work.layers, strict=True):
        if isinstance(x, list):
            rows, columns, values = x
            z = jax.ops.segment_sum(weights[columns] * values[:, None], rows, work.batch) + biases
        else:
            z = x @ weights + biases
        x = ACTIVATIONS.get(layer.activation, jax.nn.log_softmax)(z)
    if layer.activation == "softmax":
        return -jnp.take_along_axis(x, y, axis=1).mean()
    if layer.activation == "sigmoid":
        return (jax.nn.softplus(z) - y * z).mean()
    return jnp.square(z - y).sum() * (0.5 / work.batch)


def train(turn: Turn, work: Training, sparse: bool) -> None:
    """An epoch a turn, which gives its mean loss."""

    def step(state: Any, batch: Any) -> tuple[Any, Any]:
        count, parameters, first, second = state
        x, y = batch
        value, gradient = jax.value_and_grad(loss)(parameters, y if x is None else x, y, work)
        count += 1
        rate, unbias = work.rate / (1 - 0.9**count), 1 / (1 - 0.999**count)
        first = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, first, gradient)
        second = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, second, gradient)
        parameters = jax.tree.map(
            lambda w, m, v: w - rate * m / (jnp.sqrt(v * unbias) + 1e-8), parameters, first, second
        )
        return (count, parameters, first, second), value

    steps = work.x.shape[0] // work.batch
    y = dense(work.x if work.y is None else work.y).reshape(steps, work.batch, -1)
    x = None if work.y is None else dense(work.x).reshape(steps, work.batch, -1)
    batches = jax.device_put((sparse_batches(work) if sparse else x, y))
    parameters = [(jnp.array(layer.weights.T), jnp.array(layer.biases)) for layer in work.layers]
    moments = [jax.tree.map(jnp.zeros_like, parameters) for _ in range(2)]
    state = (jnp.float32(0), parameters, *moments)
    scan = jax.jit(lambda state, batches: jax.lax.scan(step, state, batches), donate_argnums=0)

    def epoch() -> Any:
        nonlocal state
        state, losses = jax.block_until_ready(scan(state, batches))
        return losses

    take_turns(turn, epoch, lambda losses: float(np.mean(np.asarray(losses))))
