"""Matrix products whose gradients do not depend on the number of cores."""

import jax
import jax.numpy as jnp
from jax import Array, lax


def across_rows(x: Array, y: Array) -> Array:
    """`x.T @ y`. Left to itself, XLA hands this form to a kernel that splits each sum among its threads."""
    if x.size > y.size + x.shape[1] * y.shape[1]:  # Then it is less work to transpose y and the result.
        return _written_out(across_rows(y, x)).T
    return _written_out(x.T) @ y


def _written_out(x: Array) -> Array:
    kept: Array = lax.optimization_barrier(x)  # type: ignore[no-untyped-call]
    return kept


@jax.custom_vjp
def affine(x: Array, weight: Array, bias: Array) -> Array:
    """(rows, inputs) @ (inputs, outputs) + (outputs,)"""
    return x @ weight + bias


def _forward(x: Array, weight: Array, bias: Array) -> tuple[Array, tuple[Array, Array]]:
    return affine(x, weight, bias), (x, weight)


def _backward(saved: tuple[Array, Array], d_output: Array) -> tuple[Array, Array, Array]:
    x, weight = saved
    d_bias = across_rows(jnp.ones((len(x), 4), x.dtype), d_output)[0]  # a plain sum would be split as well
    return d_output @ weight.T, across_rows(x, d_output), d_bias


affine.defvjp(_forward, _backward)
