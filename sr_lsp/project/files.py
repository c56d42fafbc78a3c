"""Read and write source files without changing a byte that was not meant to change."""

import contextlib
import os
import shutil
import tempfile
import tokenize
from dataclasses import dataclass
from pathlib import Path

from sr_lsp.base import limits
from sr_lsp.base.cells import is_a_notebook
from sr_lsp.base.errors import InputError

_ENCODING_CURE = "Save it as UTF-8, or name its encoding in a first line like `# coding: latin-1`."


@dataclass(frozen=True)
class SourceFile:
    path: Path
    text: str
    encoding: str

    def require_writable(self) -> None:
        if not os.access(self.path, os.W_OK) or not self.path.stat().st_mode & 0o222:
            raise InputError(f"{self.path} is read-only. Make it writable, or drop --write.")
        if self.path.stat().st_nlink > 1:
            # Writing in place would reach names that may be outside the project.
            raise InputError(
                f"{self.path} has another name (a hard link), which would keep the old text. "
                "Replace the link with a copy or a symbolic link, or drop --write."
            )

    def on_disk(self, text: str) -> tuple["SourceFile", str]:
        """The whole file that holds it, and what that becomes with this text."""
        return self, text

    def changed(self) -> InputError:
        return InputError(
            f"{self.path} changed after it was read, so nothing was written. Run again."
        )

    def write(self, text: str) -> None:
        """Replace the file atomically, unless it has changed since it was read."""
        (file, text), target = self.on_disk(text), self.path.resolve()
        try:
            if target.read_bytes() != file.text.encode(file.encoding):
                raise self.changed()
            self.require_writable()
            _replace(target, text.encode(file.encoding))
        except OSError as error:
            raise InputError(
                f"Cannot write {self.path}: {error.strerror}. The file is unchanged."
            ) from error


def _replace(target: Path, data: bytes) -> None:
    """Staged beside it: on Windows, a file keeps the access list of the folder it was made in."""
    descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=".sr-lsp-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(AttributeError, OSError):  # Windows, or not ours to give.
            os.chown(name, target.stat().st_uid, target.stat().st_gid)
        shutil.copymode(target, name)
        Path(name).replace(target)
    finally:
        Path(name).unlink(missing_ok=True)


def declared_encoding(text: str) -> str:
    """The encoding that a `coding:` line names, or UTF-8."""
    return _encoding_of("The file", text[:1000].encode(errors="replace"))


def read_source(path: Path) -> SourceFile:
    if is_a_notebook(path):  # Its JSON would pass for Python, outputs and all.
        raise InputError(f"{path} is a notebook. Here, name a Python file.")
    return decoded(path, read_bytes(path))


def read_bytes(path: Path) -> bytes:
    most = limits.NOTEBOOK_BYTES if is_a_notebook(path) else limits.FILE_BYTES
    try:
        with path.open("rb") as file:
            data = file.read(most + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    require_small(path, len(data), most)
    return data


def require_small(path: Path, size: int, most: int = limits.FILE_BYTES) -> None:
    if size > most:
        raise InputError(
            f"{path} is over the limit of {most // 10**6} MB. Split it, or leave it "
            "out with the ignore setting."
        )


def decoded(path: Path, data: bytes) -> SourceFile:
    if b"\0" in data:
        line = data.count(b"\n", 0, data.index(0)) + 1
        raise InputError(
            f"{path}:{line} holds a NUL byte, as a binary file or UTF-16 does. "
            "Name Python source saved as UTF-8."
        )
    encoding = _encoding_of(str(path), data)
    try:
        return SourceFile(path, data.decode(encoding), encoding)
    except (UnicodeError, LookupError) as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{path}:{line} is not valid {encoding}. {_ENCODING_CURE}") from error


def _encoding_of(name: str, data: bytes) -> str:
    try:
        return tokenize.detect_encoding(iter(data.splitlines(keepends=True)).__next__)[0]
    except SyntaxError as error:
        raise InputError(f"{name} cannot be decoded ({error.msg}). {_ENCODING_CURE}") from error
