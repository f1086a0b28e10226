"""An ExecuTorch partitioner that lets part-opt decide."""

from .partitioner import PartOptPartitioner
from .tool import PartOptError

__all__ = ["PartOptError", "PartOptPartitioner"]
