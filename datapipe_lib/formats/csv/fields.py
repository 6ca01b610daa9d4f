"""Cut CSV text into records, and a record into fields, by TensorFlow's strict rules."""

import re
from collections.abc import Generator, Iterator
from io import BufferedReader

from datapipe_lib.errors import DataLossError, InvalidArgumentError
from datapipe_lib.formats.compression import open_decompressed
from datapipe_lib.formats.lines import LONGEST_LINE

MOST_FIELDS = 1 << 20
BYTE_ORDER_MARK = b"\xef\xbb\xbf"
MARK_ADVICE = (
    "The file starts with a UTF-8 byte-order mark, three bytes that editors don't show. "
    'Save it as "UTF-8 without BOM", or use dp.read_csv, which drops the mark.'
)

_BLOCK_BYTES = 1 << 16
_QUOTE, _CR, _LF = b'"\r\n'  # as integers, which `in` finds faster than bytes


class FieldError(Exception):
    """What is wrong with a record. The reader that catches it knows where the record came from.

    >>> FieldError("it is empty.", column=0).at("a.csv, line 3")
    InvalidArgumentError('a.csv, line 3, column 1: it is empty.')
    """

    def __init__(self, problem: str, column: int | None = None, advice: str = "") -> None:
        super().__init__(problem)
        self.problem, self.column, self.advice = problem, column, advice
        self.name = ""  # what a header calls the column

    def at(self, place: str, advice: str = "") -> InvalidArgumentError:
        """Make the error that a user sees, with better advice if the reader has any."""
        if self.column is not None:
            place += f", column {self.column + 1}" + (f" ({self.name})" if self.name else "")
        return InvalidArgumentError(f"{place}: {self.problem} {advice or self.advice}".rstrip())


class UnclosedQuoteError(FieldError):
    """A quoted field has no end."""


def shown(text: bytes | str, longest: int = 60) -> str:
    """Quote a user's text for a message, with invisible characters escaped.

    >>> print(shown(b"1.5\\t"))
    "1.5\\t"
    """
    if isinstance(text, bytes):
        text = text[: 4 * longest + 4].decode(errors="backslashreplace")
    visible = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:longest])
    visible += "…" * (len(text) > longest)
    return f"'{visible}'" if '"' in visible else f'"{visible}"'


def split_fields(
    record: bytes, delimiter: bytes = b",", quotes: bool = True, most: int | None = None
) -> list[bytes]:
    """Cut a record at each delimiter that is not inside quotes, and stop after `most` fields.

    >>> split_fields(b'7,"Paris, Texas","a ""quote"" too",')
    [b'7', b'Paris, Texas', b'a "quote" too', b'']
    """
    most = most or MOST_FIELDS + 1
    if record and not (_QUOTE in record or _CR in record or _LF in record):
        fields = record.split(delimiter, most)[:most]
    else:
        fields = _split_quoted(record, delimiter, quotes, most)
    if len(fields) > MOST_FIELDS:
        raise FieldError(f"it has more than the limit of {MOST_FIELDS:,} fields.")
    return fields


def _split_quoted(record: bytes, delimiter: bytes, quotes: bool, most: int) -> list[bytes]:
    fields: list[bytes] = []
    position, size = 0, len(record)
    while position < size and (column := len(fields)) != most:
        if (byte := record[position]) == _QUOTE and quotes:
            field, position = _quoted_field(record, position, delimiter, column)
            fields.append(field)
        elif byte != _CR and byte != _LF:  # TensorFlow skips these before a field
            field, position = _bare_field(record, position, delimiter, quotes, column)
            fields.append(field)
        position += 1
    return [*fields, b""][:most] if record[-1:] == delimiter else fields


def _quoted_field(record: bytes, start: int, delimiter: bytes, column: int) -> tuple[bytes, int]:
    field, first, size = bytearray(), start + 1, len(record)
    end = record.find(_QUOTE, first) + 1
    while 0 < end < size and record[end] == _QUOTE:  # a doubled quote stands for one quote
        field += record[first:end]
        first = end + 1
        end = record.find(_QUOTE, first) + 1
    if not end:
        raise UnclosedQuoteError(
            f"the quote that opens {shown(record[start:])} never closes.", column
        )
    if end < size and record[end] not in delimiter:
        raise FieldError(
            f"text follows the closing quote in {shown(record[start:])}.",
            column,
            'Write a quote inside quotes twice, as in "5"" nail", and check field_delim.',
        )
    return b"".join([field, record[first : end - 1]]) if field else record[first : end - 1], end


def _bare_field(
    record: bytes, start: int, delimiter: bytes, quotes: bool, column: int
) -> tuple[bytes, int]:
    end = record.find(delimiter, start)
    field = record[start:] if end < 0 else record[start:end]
    if _LF in field or _CR in field:
        raise FieldError(
            f"{shown(field)} holds a line end.",
            column,
            "Pass one line, without its end. CsvDataset reads files with any kind of line end.",
        )
    if quotes and _QUOTE in field:
        raise FieldError(
            f"{shown(field)} holds a quote, but does not start with one.",
            column,
            "Quotes must enclose the whole field. Check field_delim, or pass "
            "use_quote_delim=False if quotes are ordinary text here.",
        )
    return field, start + len(field)


def read_records(
    path: str, compression: str = "", delimiter: bytes = b",", quotes: bool = True
) -> Generator[tuple[int, bytes]]:
    """Yield each record with the number of its first line. Inside quotes, a line end is text.

    >>> dp.io.write_file("a.csv", '1,"two\\nlines"\\r\\n2,ok')
    >>> list(read_records("a.csv"))
    [(1, b'1,"two\\nlines"'), (3, b'2,ok')]
    """
    stop = re.escape(delimiter)
    # A repeat written *+ never backtracks, so it needs no memory for each quote that it passes.
    field = rb'(?>"[^"]*+(?:"[^%b][^"]*+)*+"|(?!")[^%b]*+)' % (stop, stop)
    closed = rb'(?s:.*+)(?<=[^"%b]")' % stop  # no scan is needed: that last quote ends a field
    is_complete = re.compile(rb"%b|(?>%b%b)*+%b" % (closed, field, stop, field)).fullmatch
    with open_decompressed(path, compression) as file:
        begun, first = bytearray(), 1  # the lines so far of a record whose quote is open
        for number, line in enumerate(_lines(file), 1):
            content = line.rstrip(b"\r\n")
            if len(begun) + len(content) > LONGEST_LINE:
                raise _too_long(path, first)
            if not begun and (not quotes or _QUOTE not in line or is_complete(content)):
                yield first, content
            elif begun and _QUOTE in line and is_complete(b'"' + content):
                yield first, b"".join([begun, content])
                begun.clear()
            else:
                begun += line
                continue
            first = number + 1
        if begun:
            yield first, bytes(begun)


def _lines(file: BufferedReader) -> Iterator[bytes]:
    """Yield each line with its CR, LF or CRLF. Stop in a line that is past the limit."""
    begun = bytearray()
    while len(begun) <= LONGEST_LINE + 1 and (block := file.read1(_BLOCK_BYTES)):
        # A CR at the end of the block waits for the next one, which may start with its LF.
        end = max(block.rfind(_LF), block.rfind(_CR, 0, -1)) + 1
        if end or begun.endswith(b"\r"):
            yield from b"".join([begun, block[:end]]).splitlines(keepends=True)
            begun.clear()
        begun += block[end:]
    if begun:
        yield bytes(begun)


def _too_long(path: str, line: int) -> DataLossError:
    return DataLossError(
        f"{path}, line {line}: the record is longer than the limit of {LONGEST_LINE:,} bytes. "
        "Probably a quote in it never closes, or this is no CSV file."
    )
