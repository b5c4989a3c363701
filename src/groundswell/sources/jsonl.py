"""JSON records, one to a line, whether the file has them so or in arrays and indented documents."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin

import msgspec
import numpy as np

from groundswell.sources import bad_records, streams
from groundswell.sources.bad_records import MAX_RECORD_BYTES, Fault
from groundswell.sources.streams import Block, Content, count_lines

T = TypeVar("T")

_DOCUMENT = re.compile(rb'\s*(\[\s*[{\]\[]|\[\s*$|\{\s*["}])')
_EVENT_STREAM = re.compile(rb"(?:\s*:.*\n)*\s*event:.*\ndata:")
_BROKEN = "not JSON, or cut off"
_SURROGATE = re.compile("[\ud800-\udfff]")
_LENIENT = json.JSONDecoder(strict=False, parse_constant=lambda _: None)  # NaN, and raw tabs in text
_fields_of = cache(msgspec.structs.fields)

OBJECT = msgspec.json.Decoder(dict[str, Any])


def is_json(content: Content) -> bool:
    """Whether the text is JSON of any layout."""
    return bool(_DOCUMENT.match(content.head) or _EVENT_STREAM.match(content.head)) or _is_lines(content.head)


def blocks(content: Content, size: int) -> Iterator[Block]:
    """The file's outermost objects, each on one line and numbered by the line on which it begins."""
    if _EVENT_STREAM.match(content.head):
        return _event_blocks(content.blocks(size))
    return content.blocks(size) if _is_lines(content.head) else document_blocks(content, size)


def sample(content: Content, count: int = 200) -> list[dict[str, Any]]:
    """Up to `count` of the first good records."""
    filled = (block for block in blocks(content, streams.HEAD_BYTES) if block.data.strip())
    lines = islice((line for block in islice(filled, 1) for line in block.lines()), count)
    return [record for _, record in decode(lines, OBJECT, [])]


def decode(
    lines: Iterable[tuple[int, bytes]], decoder: msgspec.json.Decoder[T], faults: list[Fault]
) -> Iterator[tuple[int, T]]:
    """Each numbered line as the decoder's type. Bad lines are added to `faults`; blank ones are keep-alives."""
    for number, line in lines:
        try:
            yield number, decoder.decode(line)
        except (ValueError, RecursionError):
            try:
                if (text := line.decode("utf-8-sig").strip().removesuffix(",")) not in ("", "[", "]"):
                    yield number, decode_leniently(text, decoder)
            except (ValueError, RecursionError) as error:
                faults.append((number, reason(error)))


def decode_leniently(text: str, decoder: msgspec.json.Decoder[T]) -> T:
    """Decode what lenient writers produce: NaN, half an emoji, "7" for 7, and optional fields of the wrong type."""
    with suppress(ValueError):
        return decoder.decode(text)
    strict = _SURROGATE.sub("\ufffd", json.dumps(_LENIENT.decode(text), ensure_ascii=False))
    return _convert(json.loads(strict), decoder.type)


def _convert(value: Any, kind: Any) -> Any:
    """The value as a type, without the items and optional fields that cannot be converted."""
    with suppress(msgspec.ValidationError):
        return msgspec.convert(value, kind, strict=False)
    for option in get_args(kind) if get_origin(kind) in (Union, UnionType) else [kind]:
        if isinstance(value, list) and get_origin(option) is list:
            items = []
            for item in value:
                with suppress(msgspec.ValidationError):
                    items.append(_convert(item, *get_args(option)))
            return items
        if isinstance(value, dict) and isinstance(option, msgspec.StructMeta):
            fields = {}
            for field in _fields_of(option):
                with suppress(KeyError, msgspec.ValidationError):
                    fields[field.encode_name] = _convert(value[field.encode_name], field.type)
            return msgspec.convert(fields, option)
    return msgspec.convert(value, kind, strict=False)


def reason(error: Exception) -> str:
    """Why a record could not be decoded, in words that quote none of it."""
    if isinstance(error, msgspec.ValidationError):
        return f"unexpected content ({error})"
    if isinstance(error, RecursionError):
        return bad_records.TOO_DEEP
    return bad_records.NOT_UTF8 if isinstance(error, UnicodeError) else _BROKEN


def _is_lines(head: bytes) -> bool:
    lines = [line for line in head.split(b"\n", 100)[:-1] if line.strip()]
    if not lines or lines[0].lstrip().startswith(b"[") or lines[0].strip() == b"{":
        return False
    records = sum(line.lstrip().startswith(b"{") for line in lines)
    whole = any(line.startswith(b"{") and line.rstrip().endswith(b"}") for line in lines)
    return whole and (records >= len(lines) / 2 or lines[0].startswith(b'{"'))


def _event_blocks(blocks: Iterable[Block]) -> Iterator[Block]:
    """Server-sent events, as the objects that a WebSocket would have carried."""
    event = b'""'
    for block in blocks:
        lines, numbers = [], []
        for number, line in block.lines():
            name, _, value = line.strip().partition(b":")
            if name == b"event":
                event = msgspec.json.encode(value.strip().decode(errors="replace"))
            elif name:
                payload = b'"%s"' % value.strip() if value.strip().isalnum() else value
                lines.append(b'{"event":%s,"payload":%s}\n' % (event, payload) if name == b"data" else line)
                numbers.append(number)
        yield Block(b"".join(lines), numbers, block.faults)


def document_blocks(content: Content, size: int) -> Iterator[Block]:
    """The objects of arrays and indented documents. No library finds their ends in a stream that may be broken."""
    number, rest = 1, b""
    for chunk in content.chunks(size):
        block, number, rest = _take_objects(rest + chunk, number)
        yield block
        while len(rest) > MAX_RECORD_BYTES:
            block, number, rest = _skip_object(rest, number)
            if not rest and not block.data:
                raise bad_records.too_long(content.name, block.faults[0][0])
            yield block
    if content.ends_early and b"{" not in rest:
        yield Block(b"", [], [(number, bad_records.ENDS_EARLY)])
    while b"{" in rest:
        block, number, rest = _skip_object(rest, number)
        yield block


def _take_objects(data: bytes, number: int) -> tuple[Block, int, bytes]:
    """The whole objects in text that begins on line `number`, and the line and text of an unfinished one."""
    text = np.frombuffer(data, np.uint8)
    feeds, quotes = np.flatnonzero(text == ord("\n")), _unescaped_quotes(text)
    braces = np.flatnonzero((text == ord("{")) | (text == ord("}")))
    line_starts = np.append(0, feeds)[np.searchsorted(feeds, braces)]  # no string outlasts its line
    braces = braces[(np.searchsorted(quotes, braces) - np.searchsorted(quotes, line_starts)) % 2 == 0]
    depth = np.cumsum(np.where(text[braces] == ord("{"), 1, -1))
    depth -= np.minimum.accumulate(np.minimum(depth, 0))  # a stray } closes nothing
    edges = braces[np.diff(depth > 0, prepend=False)]
    starts, ends = edges[::2].tolist(), edges[1::2].tolist()
    unfinished = starts.pop() if len(starts) > len(ends) else len(data)
    flat = data.replace(b"\n", b" ")
    lines = b"\n".join([*(flat[start : end + 1] for start, end in zip(starts, ends, strict=True)), b""])
    line_start = data.rfind(b"\n", 0, unfinished) + 1
    kept = unfinished if data[line_start:unfinished].strip() else line_start  # with its indentation
    block = Block(lines, (number + np.searchsorted(feeds, starts)).tolist())
    return block, number + int(np.searchsorted(feeds, kept)), data[kept:]


def _unescaped_quotes(text: np.ndarray) -> np.ndarray:
    """Where the quotation marks are that do not follow an odd number of backslashes."""
    slashes = np.flatnonzero(text[:-1] == ord("\\"))
    run_starts = np.maximum.accumulate(np.where(np.diff(slashes, prepend=-2) > 1, slashes, 0))
    is_quote = text == ord('"')
    is_quote[slashes[(slashes - run_starts) % 2 == 0] + 1] = False
    return np.flatnonzero(is_quote)


def _skip_object(data: bytes, number: int) -> tuple[Block, int, bytes]:
    """`_take_objects`, after a first object that never closes. The next begins a line with the same indentation."""
    start = data.find(b"\n" + data[: data.find(b"{") + 1]) + 1 or len(data)
    block, after, rest = _take_objects(data[start:], number + count_lines(data[:start]))
    block.faults.append((number, _BROKEN))
    return block, after, rest
