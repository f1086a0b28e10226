# RUN: %python %s
"""What the report and require-full say of quantized models."""

from graph_builder import Graph, reasons
from part import opt, report

INT = "--arm-partition=tosa-spec=TOSA-1.0+INT"
U55 = INT + "+u55"


def text_of(module, *flags):
    flags = [*flags, "--partition-report=file=-", "-o", "/dev/null"]
    return " ".join(opt(*flags, text=module).split())


def unit(graph, name, op, x, *arguments, out=None):
    return graph.q("q", graph.op(name, op, graph.dq("dq", x), *arguments, out=out))


def weight(graph, spec):
    return graph.dq("dq", graph.weight(spec + "xsi8"))


def test_a_perfect_plan_has_nothing_to_fix():
    graph = Graph()
    graph.input("3xf32")
    state = unit(graph, "a", "aten.abs", graph.q("in", graph.input("4xf32"), zero=3))
    last = unit(graph, "b", "aten.tanh", state)
    module = graph.text(graph.dq("out", last, 0.1), graph.dq("out", state, 0.25))
    for flag in (INT + " require-full", "--arm-partition=quantize-io require-full"):
        text = text_of(module, flag)
        assert "arg 0 is input 1, result 0 is output 1, result 1 is output 0" in text
        assert "Left on the host" not in text and "Fix" not in text
        assert "input 1: int8, scale 0.5, zero point 3" in text
        assert "output 0: int8, scale 0.1, zero point 0" in text
    for flags in ([INT], [INT, "--lower-to-tosa"]):
        result = report(*flags, text=module)
        (partition,) = result["partitions"]
        (given,) = partition["inputs"]
        assert (given["model_input"], given["scale"], given["zero_point"]) == (
            1,
            0.5,
            3,
        )
        outputs = [
            (port["model_output"], port["scale"]) for port in partition["outputs"]
        ]
        assert outputs == [(1, 0.25), (0, 0.1)]
        assert [op["conversion"] for op in result["host"]] == ["border"] * 3
    skipped = opt(INT + " require-full op-names-to-skip=in", text=module, check=False)
    assert skipped.returncode and "leaves 1 op " in skipped.stderr


def test_q_and_dq_do_not_hide_the_culprit():
    graph = Graph()
    x = graph.q("q", graph.input("4xf32"))
    for name, op in [("a", "aten.abs"), ("U", "aten.digamma"), ("b", "aten.abs")]:
        x = unit(graph, name, op, x)
    module = graph.text(graph.dq("dq", x))
    text = text_of(module, INT).split("Ops by type")[0]
    assert "1. aten.digamma.default (U) Left" in text
    assert "2 x q or dq, which stay" in text and "quantized_decomposed" not in text
    lines = opt(INT + " require-full", text=module, check=False).stderr.splitlines()
    assert "leaves 3 ops" in lines[0] and "aten.digamma.default at U" in lines[1]


def test_each_limit_has_its_own_line():
    graph, outputs = Graph(), []
    for size in 300, 400:
        x = graph.input(f"{size}xsi8")
        outputs.append(graph.op("f", "aten.flip", x, [0]))
    outputs.append(graph.op("f", "aten.flip", graph.input("4xi1"), [0]))
    sizes, dtype = report(U55 + " optimize=false", text=graph.text(*outputs))[
        "refusals"
    ]
    assert sizes["count"] == 2 and "a reversed size is 300" in sizes["message"]
    assert dtype["count"] == 1 and "bool" in dtype["message"]


def test_an_op_between_dq_and_q_is_not_called_unquantized():
    graph = Graph()
    x, floats = graph.input("1x2x6x6xsi8"), graph.weight("2xf32")
    same = [weight(graph, "2x2x2x2"), None, [1, 1], "same", [1, 1], 1]
    plain = [graph.weight("2x2x1x1xf32"), None, [1, 1], [0, 0], [1, 1], 1]
    outputs = [
        unit(graph, "same", "aten.conv2d.padding", x, *same),
        unit(
            graph, "norm", "aten.batch_norm", x, *[floats] * 4, False, 0.1, 1e-5, False
        ),
        unit(graph, "half", "aten.conv2d", x, *plain),
        graph.op("float", "aten.tanh", graph.input("4xf32")),
    ]
    for flag in (INT, U55):
        why = reasons(report(flag, text=graph.text(*outputs)))
        assert not any(
            why.get(op, "").startswith("not-quantized") for op in ("same", "norm")
        ), why
        assert why["half"].startswith("not-quantized: it reads a constant of f32"), why
        assert why["float"].startswith("not-quantized: it computes in f32")


def test_the_pieces_of_a_stack_form_one_unit():
    graph = Graph()
    items = [graph.dq("dq", graph.input("2x4xsi8")) for _ in range(2)]
    x = graph.q("q", graph.op("stack", "aten.stack", items, 1, out="2x2x4xf32"))
    assert not report(U55, text=graph.text(x))["host"]


def test_a_dynamic_border_is_not_empty():
    graph = Graph()
    x = graph.op("mm", "aten.mm", graph.input("?x4xf32"), graph.input("4x4xf32"))
    text = text_of(graph.text(x), "--custom-partition=ops=*")
    assert (
        "custom_0 1 16 >64 B dynamic 0 B" in text and "dynamic size counts as 1" in text
    )
    (partition,) = report("--custom-partition=ops=*", text=graph.text(x))["partitions"]
    assert [port.get("dynamic") for port in partition["inputs"]] == [True, None]


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
