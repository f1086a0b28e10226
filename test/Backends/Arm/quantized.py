# RUN: %python %s
"""Quantized units, the borders of a partition, and partitions with no work."""

from graph_builder import Graph
from part import opt

INT = "--arm-partition=tosa-spec=TOSA-1.0+INT"
BOTH = "--arm-partition=tosa-spec=TOSA-1.0+INT+FP"


def unit(graph, name, op, *inputs, arguments=()):
    floats = [graph.dq(f"dq_{name}", x) for x in inputs]
    return graph.q(f"q_{name}", graph.op(name, op, *floats, *arguments))


def conv(graph, x, weight):
    arguments = [None, [1, 1], [0, 0], [1, 1], False, [0, 0], 1]
    return graph.op("conv", "aten.convolution", x, weight, *arguments)


def computing(partitions):
    return [
        [name for name in p if not name.startswith(("q", "dq"))] for p in partitions
    ]


def test_shared_dq_is_copied_so_that_trimming_makes_no_cycle():
    graph = Graph()
    shared = graph.dq("dq1", unit(graph, "a", "aten.abs", graph.input("4xsi8")))
    second = graph.q("q2", graph.op("b", "aten.neg", shared))
    outputs = [unit(graph, "c", "aten.abs", second), graph.unsupported("U", shared)]
    partitions, host = graph.run(outputs, INT)
    assert computing(partitions) == [["a", "b", "c"]]
    assert host["dq1"].startswith("boundary: ") and set(host) == {"dq1", "U"}


def test_host_ops_between_two_halves_split_them_despite_a_second_edge():
    graph = Graph()
    first = unit(graph, "a", "aten.abs", graph.input("4xsi8"))
    detour = graph.q("q2", graph.unsupported("U", graph.dq("dq1", first)))
    partitions, host = graph.run(
        unit(graph, "c", "aten.mul.Tensor", detour, first), INT
    )
    assert computing(partitions) == [["a"], ["c"]]
    assert set(host) == {"dq1", "U", "q2"}


def test_unit_moves_with_its_weight_and_its_activation():
    graph = Graph()
    weight = graph.dq("dq_w", graph.weight("1x1x1x1xsi8"))
    early = graph.op("early", "aten.relu", graph.input("1x1x4x4xf32"))
    x = graph.dq("dq", graph.q("q_in", graph.unsupported("U", early)))
    output = graph.q(
        "q", graph.op("relu", "aten.relu", conv(graph, x, weight)), zero=-128
    )
    assert graph.run(output, BOTH)[0] == [
        ["early"],
        ["dq_w", "q_in", "dq", "conv", "relu", "q"],
    ]
    assert graph.run(output, INT)[0] == [["dq_w", "dq", "conv", "relu", "q"]]
    partitions, host = graph.run(output, BOTH + " op-names-to-skip=dq_w")
    assert computing(partitions) == [["early"]]
    assert host["dq_w"].startswith("skipped: ")
    assert {"dq", "conv", "relu", "q"} < set(host)


def test_permuted_weight_is_a_linear_and_is_copied_for_each_user():
    graph = Graph()
    weight = graph.op(
        "t", "aten.permute", graph.dq("dq_w", graph.weight("4x4xsi8")), [1, 0]
    )
    x = graph.input("2x4xsi8")
    for name in ("first", "second"):
        bias = graph.dq("dq_b", graph.weight("4xsi32"), 0.25)
        product = graph.op(
            name, "aten.addmm", bias, graph.dq("dq", x), weight, 1, 1, out="2x4xf32"
        )
        x = graph.q("q", graph.unsupported("U", graph.dq("dq", graph.q("q", product))))
    assert computing(graph.run(x, INT)[0]) == [["t", "first"], ["t", "second"]]


def test_only_the_quantized_linear_is_taken_and_the_other_stays_whole():
    graph = Graph()
    x, weight = (
        graph.dq("dq", graph.input("2x4xsi8")),
        graph.dq("dq_w", graph.weight("4x4xsi8")),
    )
    x = graph.dq(
        "dq_out", graph.q("q", graph.op("first", "aten.linear", x, weight, None))
    )
    output = graph.op("second", "aten.linear", x, graph.weight("4x4xf32"), None)
    partitions, host = graph.run(output, INT)
    assert computing(partitions) == [["first"]]
    assert host["second"].startswith("not-quantized: ")
    assert opt(INT, text=graph.text(output)).count("torch.aten.linear") == 2


def sum_and_product():
    graph = Graph()
    x, y = (graph.q(f"q_{name}", graph.input("4xf32")) for name in "xy")
    both = [unit(graph, "add", "aten.add.Tensor", x, y, arguments=[1])]
    both.append(unit(graph, "mul", "aten.mul.Tensor", x, y))
    return graph, [graph.dq(f"dq_out{i}", value) for i, value in enumerate(both)]


def test_quantize_io_leaves_the_outer_q_and_dq():
    graph, outputs = sum_and_product()
    assert not graph.run(outputs, BOTH)[1]
    for passes in (
        [BOTH + " quantize-io"],
        [BOTH + " compile-specs={quantize_io=True}"],
        [BOTH + " compile-specs={preserve_io_quantization=YES}"],
        ["--tag-io-quant", BOTH],
        ["--tag-io-quant", BOTH, BOTH],
        [INT],
    ):
        partitions, host = graph.run(outputs, *passes)
        assert computing(partitions) == [["add", "mul"]]
        assert set(host) == {"q_x", "q_y", "dq_out0", "dq_out1"}, passes
        assert all(reason.startswith("boundary: ") for reason in host.values())
    assert not graph.run(outputs, BOTH + " compile-specs={quantize_io=true}")[1]


def test_quantize_io_spares_a_weight_and_covers_inner_borders():
    graph = Graph()
    weight = graph.dq("dq_w", graph.q("q_w", graph.weight("1x1x1x1xf32")))
    x = graph.dq(
        "dq", graph.q("q_in", graph.unsupported("U", graph.input("1x1x4x4xf32")))
    )
    output = graph.unsupported(
        "V", graph.dq("dq_out", graph.q("q", conv(graph, x, weight)))
    )
    outputs = [output, graph.operand(3)]
    partitions, host = graph.run(
        outputs, "--tag-io-quant", BOTH + " quantize-io optimize=false"
    )
    assert partitions == [["q_w", "dq_w", "dq", "conv", "q"]]
    assert set(host) == {"U", "q_in", "dq_out", "V"}


def test_a_dq_follows_its_user_back_to_the_host():
    graph = Graph()
    x = graph.dq("dq", unit(graph, "a", "aten.abs", graph.input("4x4xsi8")))
    output = graph.unsupported("U", graph.op("permute", "aten.permute", x, [1, 0]))
    partitions, host = graph.run(output, INT)
    assert computing(partitions) == [["a"]] and set(host) == {"dq", "permute", "U"}


def between_host_ops(build, spec="2x3xf32"):
    graph = Graph()
    output = graph.unsupported(
        "V", build(graph, graph.unsupported("U", graph.input(spec)))
    )
    return graph.run(output, BOTH + " op-types-to-skip=aten.atan2.default")


def cast(graph, x, number, out):
    return graph.op(
        "op", "aten._to_copy", x, number, None, None, None, False, None, out=out
    )


def test_a_partition_with_no_work_goes_back():
    for build in (
        lambda g, x: g.op("op", "aten.clone", x, None),
        lambda g, x: g.op("op", "aten.alias", x),
        lambda g, x: g.op("op", "aten.view", g.op("v", "aten.view", x, [6], out="6xf32"), [2, 3], out=x.spec),
        lambda g, x: g.op("op", "aten.expand", x, [2, 3], False),
        lambda g, x: g.op("op", "aten.squeeze.dims", x, [0]),
        lambda g, x: g.op("op", "aten.flip", x, []),
        lambda g, x: g.op("op", "aten.dropout", x, 0.5, False),
        lambda g, x: cast(g, x, 6, "2x3xf32"),
        lambda g, x: g.q("op", x),
        lambda g, x: g.dq("op", g.q("q", x)),
    ):  # fmt: skip
        partitions, host = between_host_ops(build)
        assert not partitions and host["op"].startswith("no-compute: "), host


def test_moving_or_making_data_is_work():
    for build in (
        lambda g, x: g.op("op", "aten.permute", x, [1, 0], out="3x2xf32"),
        lambda g, x: g.op("op", "aten.unsqueeze", x, 0, out="1x2x3xf32"),
        lambda g, x: g.op("op", "aten.expand", x, [2, 2, 3], False, out="2x2x3xf32"),
        lambda g, x: cast(g, x, 5, "2x3xf16"),
        lambda g, x: g.op(
            "op", "aten.full", [2, 3], 1.0, None, None, None, None, out=x.spec
        ),
    ):
        assert between_host_ops(build)[0] == [["op"]]


def test_where_may_read_one_value_twice():
    graph = Graph()
    x = graph.input("4xf32")
    output = graph.op("where", "aten.where.self", graph.input("4xi1"), x, x, out=x.spec)
    assert graph.run(output, BOTH)[0] == [["where"]]


def test_three_refusals_give_three_reasons():
    graph = Graph()
    x, weight = (
        graph.dq("dq", graph.input("1x65537x1x1xsi8")),
        graph.weight("1x65537x1x1xsi8", 0),
    )
    arguments = [graph.dq("dq_w", weight), None, [1, 1], [0, 0], [1, 1], 1]
    x = graph.q("q", graph.op("conv", "aten.conv2d", x, *arguments, out="1x1x1x1xf32"))
    output = graph.op("unknown", "my.op", graph.op("clone", "aten.clone", x, None))
    partitions, host = graph.run(output, INT + "+u55 optimize=false")
    assert not partitions
    assert (
        host["conv"]
        == "hardware-limit: the number of input channels is 65537, and Ethos-U55 allows 65536"
    )
    assert host["clone"].startswith("no-compute: ")
    assert host["unknown"].startswith("unsupported-op: my.op.default ")
    assert all(host[name].startswith("boundary: ") for name in ("dq", "dq_w", "q"))


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
