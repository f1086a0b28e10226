"""The report, in its three views."""

import functools
import html
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ._files import write_whole


class Report(Mapping[str, Any]):
    """Prints as text, is indexed as the JSON, and shows as the page in a notebook."""

    def __init__(self, text: str, json: str, html: str) -> None:
        self.text, self.json, self.html = text, json, html

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the view that the extension names: .html, .json, or else text."""
        views = {".html": self.html, ".htm": self.html, ".json": self.json}
        write_whole(path, views.get(Path(path).suffix.lower(), self.text).encode())

    @functools.cached_property
    def _parsed(self) -> dict[str, Any]:
        return dict(json.loads(self.json))

    def __getitem__(self, key: str) -> Any:
        return self._parsed[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._parsed)

    def __len__(self) -> int:
        return len(self._parsed)

    def __repr__(self) -> str:
        return self.text.rstrip("\n")

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and script from the notebook's.
        return (
            '<iframe title="Partition report" sandbox="allow-scripts" '
            'style="width: 100%; height: 640px; border: 0" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
        )
