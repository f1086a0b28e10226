# RUN: %python %s %models %t
"""The JSON report, against figures worked out by hand."""

import json
import subprocess
import sys
from pathlib import Path

from graph_builder import Graph
from part import names, opt, report

models, scratch = Path(sys.argv[1]), Path(sys.argv[2])
FLOAT = 4


def conv(graph, name, x):
    arguments = [
        graph.weight("2x2x3x3xf32"),
        None,
        [1, 1],
        [1, 1],
        [1, 1],
        False,
        [0, 0],
        1,
    ]
    return graph.op(name, "aten.convolution", x, *arguments)


def two_convolutions_then_five_small_ops():
    graph = Graph()
    unused, x = graph.input("3xf32"), graph.input("1x2x4x4xf32")
    x = graph.unsupported("U", conv(graph, "c2", conv(graph, "c1", x)))
    for i in range(5):
        x = graph.op(f"e{i}", "aten.tanh", x)
    return graph.text(unused, x)


def test_sizes_work_and_blockers():
    result = report("--arm-partition", text=two_convolutions_then_five_small_ops())
    first, second = result["partitions"]
    activation, products = 2 * 4 * 4 * FLOAT, 2 * (2 * 4 * 4) * (2 * 3 * 3)
    assert result["version"] == 1
    assert [first[key] for key in ("function", "backend", "tag", "parent")] == [
        "tosa_0",
        "tosa",
        "tag0",
        "main",
    ]
    assert first["ops"] == [
        {"name": n, "op": "aten.convolution.default"} for n in ("c1", "c2")
    ]
    assert first["input_bytes"] == first["output_bytes"] == activation
    assert first["constant_bytes"] == 2 * (2 * 2 * 3 * 3) * FLOAT
    assert first["multiply_accumulates"] == products
    assert (
        first["inputs"][0]["model_input"] == 1
        and second["outputs"][0]["model_output"] == 1
    )
    assert result["backends"] == [
        {"backend": "tosa", "partitions": 2, "ops": 7, "multiply_accumulates": products}
    ]
    assert result["blockers"] == [
        {
            "backend": "tosa",
            "op": "aten.atan2.default",
            "count": 1,
            "partitions_saved": 1,
        }
    ]
    assert [step["name"] for step in result["proofs"][0]["chain"]] == ["U"]
    assert {"op": "aten.tanh.default", "delegated": 5, "host": 0} in result["op_counts"]
    name = [node["name"] for node in result["nodes"]]
    edges = {(name[e["from"]], name[e["to"]], e["bytes"]) for e in result["edges"]}
    assert {
        ("input 1", "c1", activation),
        ("c2", "U", activation),
        ("input 0", "output 0", 12),
    } < edges


def test_the_limit_keeps_work_and_not_ops():
    result = report(
        "--arm-partition=max-partitions=1", text=two_convolutions_then_five_small_ops()
    )
    assert [names(p) for p in result["partitions"]] == [["c1", "c2"]]


def test_multiply_accumulates():
    graph = Graph()
    a, b, q = (
        graph.input("2x3x4xf32"),
        graph.input("2x4x5xf32"),
        graph.input("1x2x3x8xf32"),
    )
    image, keys = graph.input("1x4x5x5xf32"), graph.input("1x2x7x8xf32")
    spread = [None, [1, 1], [0, 0], [1, 1], True, [0, 0], 1]
    outputs = [
        graph.op("bmm", "aten.bmm", a, b, out="2x3x5xf32"),
        graph.op(
            "fc", "aten.linear", a, graph.weight("6x4xf32"), None, out="2x3x6xf32"
        ),
        graph.op(
            "up",
            "aten.convolution",
            image,
            graph.weight("4x2x3x3xf32"),
            *spread,
            out="1x2x7x7xf32",
        ),
        graph.op("attention", "aten.scaled_dot_product_attention", q, keys, keys),
    ]
    expected = (
        2 * 3 * 5 * 4 + 2 * 3 * 6 * 4 + (4 * 5 * 5) * (2 * 3 * 3) + 2 * (2 * 3 * 7 * 8)
    )
    assert (
        report(text=graph.text(*outputs))["totals"]["multiply_accumulates"] == expected
    )


def test_kinds_that_help_only_together():
    graph = Graph()
    x = graph.op("a", "aten.relu", graph.input("4xf32"))
    left, right = graph.op("l", "my.left", x), graph.op("r", "my.right", x)
    x = graph.op("b", "aten.mul.Tensor", left, graph.op("rr", "my.last", right))
    result = report(
        "--custom-partition=ops=aten.*", text=graph.text(graph.op("end", "my.end", x))
    )
    assert max(b["partitions_saved"] for b in result["blockers"]) == 0
    (together,) = result["blocker_sets"]
    assert together["ops"] == ["my.last.default", "my.left.default", "my.right.default"]
    assert together["partitions_saved"] == 1


def test_a_blocker_brings_its_q_and_dq_along():
    graph = Graph()
    x = graph.input("4xsi8")
    for name, op in [("a", "aten.abs"), ("U", "aten.digamma"), ("b", "aten.abs")]:
        x = graph.q("q", graph.op(name, op, graph.dq("dq", x)))
    result = report("--arm-partition=tosa-spec=TOSA-1.0+INT", text=graph.text(x))
    assert [(b["op"], b["partitions_saved"]) for b in result["blockers"]] == [
        ("aten.digamma.default", 1)
    ]


def test_every_form_of_a_module_gives_the_same_partitions():
    model = models / "classifier.pt2"
    outlined = report(model, "--arm-partition")
    assert len(outlined["partitions"]) > 1
    for flags in ([], ["--emit-bytecode"]):
        opt(model, "--arm-partition", *flags, "-o", scratch)
        assert report(scratch) == outlined
    tagged = report(model, "--arm-partition=tag-only")
    assert tagged == outlined
    assert "part.backend" not in opt(
        model, "--arm-partition=tag-only", "--partition-report=file=/dev/null"
    )

    lowered = report(model, "--arm-partition", "--lower-to-tosa")
    for key in ("function", "input_bytes", "output_bytes"):
        assert [p[key] for p in lowered["partitions"]] == [
            p[key] for p in outlined["partitions"]
        ]
    assert lowered["blockers"] == outlined["blockers"]
    assert (
        lowered["totals"]["multiply_accumulates"]
        == outlined["totals"]["multiply_accumulates"]
    )

    nested = report(model, "--arm-partition", "--executor-partition")
    outer, *inner = nested["partitions"]
    assert outer["function"] == "executor_0" and not nested["host"]
    assert names(outer) == [op["name"] for op in outlined["host"]]
    assert [(names(p), p["parent"]) for p in inner] == [
        (names(p), "executor_0") for p in outlined["partitions"]
    ]
    assert nested["blockers"] == outlined["blockers"]


def test_bodies_and_callees_are_counted():
    for model, op in [
        ("cond", "higher_order.cond"),
        ("while_loop", "higher_order.while_loop"),
    ]:
        flag = "--custom-partition=ops=aten.*"
        result = report(models / f"{model}.pt2", flag)
        whole = report(models / f"{model}.pt2", f"{flag},{op}")
        assert [host["op"] for host in result["host"]] == [op]
        assert (
            len(whole["partitions"]) == 1
            and whole["totals"]["ops"] == result["totals"]["ops"]
        )
        assert (
            result["blockers"][0]["partitions_saved"]
            == len(result["partitions"]) - 1
            > 0
        )


def test_an_op_with_no_name_goes_by_its_place():
    text = "func.func @f(%x: f32) {\n  %0 = math.sin %x : f32\n  return\n}"
    (host,) = report("--custom-partition=ops=none", text=text)["host"]
    assert (host["name"], host["op"], host["location"]) == (
        "<stdin>:2:8",
        "math.sin",
        "<stdin>:2",
    )


def test_hostile_names_stay_plain_text():
    graph = Graph()
    name = r"</script><!--\22\0A\1B[31m\FF\C2\9B\5C\C3\A9"
    x = graph.op(name, "aten.relu", graph.op(name, "my." + name, graph.input("4xf32")))
    views = {}
    for view in ("text", "json", "html"):
        flags = [
            "--arm-partition",
            f"--partition-report=format={view} file=-",
            "-o",
            "/dev/null",
        ]
        done = subprocess.run(
            ["part-opt", *flags],
            input=graph.text(x).encode(),
            capture_output=True,
            check=True,
        )
        views[view] = done.stdout.decode()  # fails unless it is valid UTF-8
        assert "\x1b" not in views[view] and "\x9b" not in views[view]
    assert (
        json.loads(views["json"])["host"][0]["name"]
        == '</script><!--"\n\x1b[31m\ufffd\x9b\\\xe9'
    )
    assert r'</script><!--"\x0A\x1B[31m\xFF' in views["text"]
    assert views["html"].count("</script>") == 2 and "<!--" not in views["html"]


def test_text_fits_a_terminal():
    for model in models.glob("*.pt2"):
        flags = [
            "--neuropilot-partition",
            "--arm-partition",
            "--partition-report=file=-",
        ]
        lines = opt(model, *flags, "-o", "/dev/null").splitlines()
        assert max(map(len, lines)) <= 80, model


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
