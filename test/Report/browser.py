# REQUIRES: chromium
# RUN: %python %s %models %t
"""The page loads in a real browser, a partition opens, and search finds an op."""

import html
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from graph_builder import Graph
from part import opt, report

models, scratch = map(Path, sys.argv[1:])
WATCH = """<script>
const errors = [];
addEventListener("error", event => errors.push(event.message));
addEventListener("securitypolicyviolation", event => errors.push(event.blockedURI));
</script>"""
ACT = """<script>
const shown = () => [...document.querySelectorAll(".row")].map(row => row.textContent);
const seen = { errors, folded: shown(), labels: document.querySelector("svg").textContent };
document.querySelector(".row.partition")?.click();
seen.opened = shown();
document.querySelector("#fold-all").click();
const box = document.querySelector("#search");
box.value = WANTED;
box.dispatchEvent(new Event("input"));
seen.matches = document.querySelector("#matches").textContent;
seen.found = document.querySelector(".row.match.selected")?.textContent;
seen.summary = document.querySelector("#summary").textContent;
seen.hosts = [...document.querySelectorAll(".row.host b")].map(name => name.textContent);
seen.places = [...document.querySelectorAll(".place")].map(place =>
  [place.textContent, place.getBoundingClientRect().right < place.parentNode.getBoundingClientRect().right + 1]);
seen.diff = document.querySelector("#diff").textContent;
seen.badges = [...document.querySelectorAll(".badge")].map(badge => badge.parentNode.textContent);
const chart = document.querySelector("#chart"), frame = chart.getBoundingClientRect();
seen.reading = document.querySelector("#reading").textContent;
const tops = kind => [...chart.querySelectorAll(kind)].map(path => path.getBBox().y);
Object.assign(seen, { peaks: tops(".activations"), budgets: tops(".budget") });
chart.dispatchEvent(new MouseEvent("click", { clientX: frame.right - 9 }));
seen.clicked = document.querySelector(".row.selected b")?.textContent;
seen.images = document.images.length;
document.title = JSON.stringify(seen);
</script>"""


def browse(wanted, *arguments, text=None, options="", then=(), more="", key=""):
    flags = [
        f"--arm-partition={options}",
        *then,
        f"--partition-report=format=html file=- {more}",
        "-o",
        "/dev/null",
    ]
    page = opt(*arguments, *flags, text=text)
    assert not re.search(r"https?://|\bsrc=", page)
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    page = page.replace('"version":', f'{key}"version":')
    page = page.replace("<body>", "<body>" + WATCH)
    page = page.replace(
        "</body>", ACT.replace("WANTED", json.dumps(wanted)) + "</body>"
    )
    (scratch / "page.html").write_text(page)
    command = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--dump-dom"]
    command += ["--disable-background-networking", "--window-size=1200,900"]
    command += [f"--user-data-dir={scratch}/profile", (scratch / "page.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    seen = json.loads(html.unescape(re.search("<title>(.*?)</title>", dom, re.S)[1]))
    assert seen["errors"] == [] and seen["images"] == 0, seen
    return seen


seen = browse("features.3", models / "classifier.pt2")
assert sum("tosa_" in row for row in seen["folded"]) == 3
assert any(re.search(r"topk.*\.py:\d+.*unsupported-op", row) for row in seen["folded"])
assert "3.0 KiB" in seen["labels"]  # the input, of 3x16x16 floats
assert not any("conv2d" in row for row in seen["folded"])
assert sum("aten.conv2d" in row for row in seen["opened"]) == 2
assert seen["matches"] == "1 of 1" and "conv2d_1" in seen["found"]

# A name stays text, and only the rows in view exist however many there are.
graph, markup = Graph(), "</script><img onerror=alert(1)>"
x = graph.input("4xf32")
for i in range(9000):
    x = graph.op(f"n{i}", "aten.relu", x)
seen = browse("onerror", text=graph.text(graph.op(markup, "aten.tanh", x)))
assert len(seen["opened"]) < 50 and markup in seen["found"]

# The culprit stands out from its q and dq, with its file's name in view.
graph = Graph()
x = graph.q("q", graph.input("4xf32"))
for name, op in [("a", "aten.abs"), ("U", "aten.digamma"), ("b", "aten.abs")]:
    x = graph.q("q", graph.op(name, op, graph.dq("dq", x)))
text = graph.text(graph.dq("dq", x), graph.input("?xf32"))
text = text.replace('"U"', '"U\\0A"("' + "/folder" * 40 + '/net.py":7:0)')
seen = browse("", text=text, options="tosa-spec=TOSA-1.0+INT")
assert seen["hosts"] == ["U\\x0A"] and seen["places"] == [["folder/net.py:7", True]]
assert "quantize" not in seen["summary"] and "dynamic" in seen["labels"]

graph = Graph()
x = graph.input("4xf32")
seen = browse(
    "", text=graph.text(graph.unsupported("U", x)), then=["--compile-partitions"]
)
assert "1 kernel call" in seen["summary"] and "aten::atan2.out" in seen["summary"]
# The result overwrites the input.
assert "Memory once loaded: about 16 B" in seen["summary"], seen

# The Python package adds a profile.
row = {
    "seconds": 0.002,
    "step": "atan2",
    "name": "U",
    "module": "a.b",
    "location": "m.py:3",
}
text = graph.text(graph.op(None, "aten.neg", graph.unsupported("U", x)))
summary = browse("", text=text, key=f'"profile": {json.dumps([row])},')["summary"]
assert "Where the time goes2.000 ms: atan2 Ua.b m.py:3" in summary, summary
assert "Costliest on the host4: aten.atan2.default U" in summary, summary

# What optimize did, or could do.
graph = Graph()
x = graph.input("4xf32")
graph.unsupported("dead", x)
text = graph.text(graph.op("a", "aten.relu", x))
assert (
    "it can fold or drop 1,"
    in browse("", text=text, options="optimize=false")["summary"]
)
assert "dropped 1 \u00d7 aten.atan2" in browse("", text=text)["summary"]

# Memory is drawn to scale, under its budget; and a diff marks what moved.
graph = Graph()
x = graph.input("256xf32")
for name in "abcd":
    x = graph.op(name, "aten.mul.Tensor", x, graph.weight("256xf32", ord(name)))
old = Path(f"{scratch}.json")
old.write_text(json.dumps(report("--arm-partition", text=graph.text(x))))
options = "memory=4KiB op-names-to-skip=a"
seen = browse("", text=graph.text(x), options=options, more=f"baseline={old}")
assert len(seen["peaks"]) == 2 and "peaks with 4.0 KiB" in seen["reading"], seen
assert min(seen["peaks"]) == seen["budgets"][0] < max(seen["peaks"]), seen
assert seen["clicked"] == "d" and any("of 4.0 KiB" in row for row in seen["folded"])
assert ": worse" in seen["diff"] and "1 \u2192 2" in seen["diff"], seen
assert "skipped" in seen["diff"] and seen["badges"][0].startswith("atosa \u2192 host")
