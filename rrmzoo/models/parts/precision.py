"""Keeping the networks in float32, whatever Keras's global settings are.

Half precision cannot hold an SNR, and its rounding would break a budget.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import keras


@contextmanager
def float32() -> Iterator[None]:
    """Build layers and trace graphs in float32 within the block, or the decorated function."""
    policy, floatx = keras.config.dtype_policy(), keras.config.floatx()
    keras.config.set_dtype_policy("float32")
    keras.config.set_floatx("float32")
    try:
        yield
    finally:
        keras.config.set_dtype_policy(policy)
        keras.config.set_floatx(floatx)
