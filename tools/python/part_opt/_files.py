"""Writing a file whole, or not at all."""

import os
import shutil
import tempfile
from pathlib import Path


def write_whole(path: str | os.PathLike[str], contents: bytes) -> None:
    given = Path(path)
    if given.exists() and not given.is_file():
        given.write_bytes(contents)
        return
    final = given.resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=".part-", dir=final.parent) as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(contents)
            if final.exists():
                shutil.copymode(final, draft)
            draft.replace(final)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
