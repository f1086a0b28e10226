"""Loads and groups a program with torch.fx: peer_fx.py FILE.pt2 OP,OP,...

Prints the seconds of each step, less Python's start-up, as JSON.
"""

import json
import operator
import sys
import time

import torch
from torch.fx import Node
from torch.fx.passes.infra.partitioner import CapabilityBasedPartitioner
from torch.fx.passes.operator_support import create_op_support


def is_supported(node: Node, ops: set[str]) -> bool:
    if node.target is operator.getitem:
        node = node.all_input_nodes[0]
    return node.op == "call_function" and str(node.target) in ops


def main() -> None:
    ops = set(sys.argv[2].split(","))
    start = time.perf_counter()
    program = torch.export.load(sys.argv[1])
    loaded = time.perf_counter()
    partitions = CapabilityBasedPartitioner(
        program.graph_module,
        create_op_support(lambda _, node: is_supported(node, ops)),
        allows_single_node_partition=True,
    ).propose_partitions()
    grouping = time.perf_counter() - loaded
    steps = {"load": loaded - start, "work": grouping, "partitions": len(partitions)}
    print(json.dumps(steps))


if __name__ == "__main__":
    main()
