# RUN: %python %s %root %models
"""The docs' links, op tables, options and JSON keys agree with the product."""

import re
import subprocess
import sys
from pathlib import Path

import manual
from part import opt, report

root, models = map(Path, sys.argv[1:])
texts = {page: page.read_text() for page in manual.pages(root)}

for page, text in texts.items():
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), (page, target)
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings
            ], (
                page,
                anchor,
            )
    if page.name != "README.md":
        assert str(page.relative_to(root)) in texts[root / "README.md"], page

for backend in ("arm", "xnnpack"):
    page = root / f"docs/backends/{backend}.md"
    assert (
        subprocess.check_output(["part-op-tables", page], text=True) == texts[page]
    ), page

example = (root / "docs/examples/npu.yaml").read_text()
assert example in texts[root / "docs/adding-a-backend.md"]

recipe = texts[root / "docs/development.md"].split("## Adding an elementwise op")[1]
rows = re.findall(r"\| `(\w+/[\w/.]+)` \| `([^`]+)`", recipe.split("\n## ")[0])
assert rows and all(row in (root / "lib" / file).read_text() for file, row in rows), (
    rows
)

passes = opt("--help").split("Passes:")[1].split("Options:")[0]
for name in re.findall(r"^(?:  --|      )([a-z][\w-]*)", passes, re.M):
    assert any(name in text for text in texts.values()), name


def keys(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys, value.values()))
    return set().union(*map(keys, value)) if isinstance(value, list) else set()


for key in keys(report(models / "classifier.pt2", "--arm-partition")) - {"tosa"}:
    assert re.search(rf"`{key}(\[\])?`", texts[root / "docs/report.md"]), key
