"""Writing a file so that it is never left half written."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from spiketheory.errors import InputError

_STREAM = re.compile(r"/dev/std(in|out|err)|/(dev|proc/\w+)/fd/\d+")
"""Names of an open stream. They resolve to any file that the shell has redirected it to."""


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A path to write to, with the same name. It takes the place of `path` once the block has finished."""
    target = Path(path).resolve()
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(
            f"cannot write {path}: {'it is a folder' if target.is_dir() else 'its folder does not exist'}"
        )
    if _STREAM.fullmatch(os.path.abspath(path)) or (target.exists() and not target.is_file()):
        raise InputError(f"cannot write {path}: it is a stream or a device, and only a file can be replaced")
    with TemporaryDirectory(dir=target.parent, prefix=".") as folder:
        draft = Path(folder) / target.name
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
