"""A file's content as bounded blocks of UTF-8, however it is packed and encoded."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np

from groundswell.core.errors import InputError
from groundswell.sources import bad_records
from groundswell.sources.bad_records import MAX_RECORD_BYTES, Fault
from groundswell.sources.files import InputFile, local_copy

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BATCH_BYTES = 24 << 20  # below the longest record, so that only a line that spans chunks can be too long
HEAD_BYTES = 1 << 20
PIECE_BYTES = 1 << 20  # fits in a processor's cache
_MAX_SKIPPED_BYTES = 8 * MAX_RECORD_BYTES  # a line is not followed further than this in search of its end

_ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")  # a frame, or the skippable one that pzstd puts first
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
ZIP = b"PK\x03\x04"
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "mimetype"}


class SeveralFiles(InputError):
    """A zip has more than one file, and none was named."""

    members: Sequence[str] = ()


@dataclass
class Block:
    """Whole lines, each ended by a line feed but perhaps the file's last."""

    data: bytes
    numbers: Sequence[int]  # where each is in the file, from 1
    faults: list[Fault] = field(default_factory=list)

    def lines(self) -> Iterator[tuple[int, bytes]]:
        """Each line with its number."""
        return zip(self.numbers, io.BytesIO(self.data), strict=False)


class Content:
    """What a file holds. It can be read any number of times. `member` names one file of a zip."""

    def __init__(self, file: InputFile, encoding: str | None = None, member: str | None = None) -> None:
        self.file, self.name, self._encoding, self._member = file, file.name, encoding, member
        self.ends_early = False  # set once reading has come to the cut in an archive

    @contextmanager
    def open(self) -> Iterator[io.BufferedIOBase]:
        """The bytes, unpacked. Their first few tell how they were packed, whatever the file is called."""
        try:
            with ExitStack() as stack:
                yield self._unpack(stack.enter_context(self.file.open()), stack)
        except (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile) as error:
            raise InputError(f"{self.name} is damaged and cannot be unpacked: {error}. Fetch it again.") from error

    @cached_property
    def magic(self) -> bytes:
        """The first unpacked bytes, not decoded."""
        with self.open() as stream:
            return stream.read1(8)

    @cached_property
    def head(self) -> bytes:
        """The start of the text: enough to tell its format."""
        return next(self.chunks(HEAD_BYTES))

    def whole(self, limit: int, remedy: str, decoded: bool = True) -> bytes:
        """All of the text, or of the unpacked bytes, for a format that cannot be read in parts."""
        data = io.BytesIO()
        for piece in self._utf8_pieces() if decoded else self._pieces():
            if data.write(piece) and data.tell() > limit:
                raise InputError(f"{self.name} is over {limit >> 20:,} MiB, too large for its format. {remedy}")
        return data.getvalue()

    def chunks(self, size: int) -> Iterator[bytes]:
        """The text in chunks of about `size` bytes, cut anywhere."""
        pieces: list[bytes] = []
        held = 0
        for piece in self._utf8_pieces():
            pieces.append(piece)
            held += len(piece)
            if held >= size:
                yield b"".join(pieces)
                pieces, held = [], 0
        yield b"".join(pieces)

    def blocks(self, size: int) -> Iterator[Block]:
        """The text, cut between lines. A line beyond the limit is reported and left empty."""
        old_mac = self.head.count(b"\n") < self.head.count(b"\r") / 2
        number, rest, skipped, faults = 1, b"", 0, []
        for chunk in self.chunks(size):
            is_last = len(chunk) < size and not self.ends_early
            if old_mac:
                chunk = chunk.replace(b"\r", b"\n")
            first_end = chunk.find(b"\n")
            length = skipped + len(rest) + (first_end if first_end >= 0 else len(chunk))
            if length > _MAX_SKIPPED_BYTES:
                raise bad_records.too_long(self.name, number)
            if length > MAX_RECORD_BYTES:
                faults = [(number, bad_records.TOO_LONG)]
                rest, chunk, skipped = (b"", chunk[first_end:], 0) if first_end >= 0 else (b"", b"", length)
            end = 0 if is_last else chunk.rfind(b"\n") + 1
            if end:
                data = b"".join((rest, memoryview(chunk)[:end]))
                count = count_lines(data)
                yield Block(data, range(number, number + count), faults)
                number, rest, faults = number + count, b"", []
            rest += chunk[end:]
        if self.ends_early:
            yield Block(b"", [number], [(number, bad_records.ENDS_EARLY)])
        elif rest or faults:
            yield Block(rest, range(number, number + count_lines(rest) + (0 if rest.endswith(b"\n") else 1)), faults)

    def _unpack(self, stream: io.BufferedIOBase, stack: ExitStack) -> io.BufferedIOBase:
        magic = stream.peek(10)[:10]  # type: ignore[attr-defined]
        if magic.startswith(b"\x1f\x8b"):
            return stack.enter_context(gzip.GzipFile(fileobj=stream))
        if magic.startswith(b"BZh") and magic[4:] in (b"1AY&SY", b"\x17rE8P\x90"):
            return stack.enter_context(bz2.BZ2File(stream))
        if magic.startswith(b"\xfd7zXZ\x00"):
            return stack.enter_context(lzma.LZMAFile(stream))  # type: ignore[arg-type]
        if _ZSTD.match(magic):
            options: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}  # as Reddit dumps need
            return stack.enter_context(zstd.ZstdFile(stream, options=options))
        if magic.startswith(ZIP):
            return stack.enter_context(self._zip_member(stack.enter_context(local_copy(stream))))
        return stream

    def _zip_member(self, path: str) -> io.BufferedIOBase:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
            if _WORKBOOK_MEMBERS.intersection(names):
                return open(path, "rb")  # noqa: PTH123
            names = [self._member] if self._member else names
            if len(names) != 1 or archive.getinfo(names[0]).flag_bits & 1:
                error = SeveralFiles(
                    f"{self.name} holds several files, or has a password. Unzip it and name the folder."
                )
                error.members = names
                raise error
            return archive.open(names[0])  # type: ignore[return-value]

    def _pieces(self) -> Iterator[bytes]:
        with self.open() as stream:
            try:
                while piece := stream.read1(PIECE_BYTES):
                    yield piece
            except EOFError:
                self.ends_early = True

    def _utf8_pieces(self) -> Iterator[bytes]:
        pieces = self._pieces()
        encoding = next((name for mark, name in _BYTE_ORDER_MARKS.items() if self.magic.startswith(mark)), None)
        if self.magic.startswith(codecs.BOM_UTF8):
            yield next(pieces).removeprefix(codecs.BOM_UTF8)
        elif self._encoding and not encoding:
            # A workspace has one setting, which must not garble its UTF-8 files. The first text beyond ASCII tells.
            is_wide = b"\0" in self.magic
            while (piece := next(pieces, b"")) and piece.isascii() and not is_wide:
                yield piece
            encoding = self._encoding if is_wide or not bad_records.is_utf8(piece) else None
            pieces = chain([piece], pieces)
        if not encoding:
            yield from pieces
            return
        decoder = codecs.getincrementaldecoder(encoding)()
        try:
            for piece in pieces:
                yield decoder.decode(piece).encode()
        except UnicodeError as error:
            raise bad_records.unknown_encoding(self.name, f"it is not {encoding} text") from error


def count_lines(data: bytes) -> int:
    """The number of line feeds."""
    text, starts = np.frombuffer(data, np.uint8), range(0, len(data), PIECE_BYTES)
    return sum(int(np.count_nonzero(text[start : start + PIECE_BYTES] == ord("\n"))) for start in starts)
