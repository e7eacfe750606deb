"""The types of the searches' numbers."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Box = tuple[Array, Array]  # lower and upper ends
