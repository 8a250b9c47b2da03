"""Mail, as one message or a mailbox: a dated document for each, without headers or quoted mail."""

import email.policy
import mailbox
import re
import tempfile
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from sensestream.core.errors import InputError
from .fields import FieldSettings
from .markup import html_paragraphs
from .plain import paragraphs
from .records import BadRow, Row, Rows
from .streams import MAX_RECORD, TOO_LONG, Bytes, decode_text, fault

_QUOTED = re.compile(r"(?m)^(?:.{0,200}:\s{1,4})?^>(?!From ).*$|^>(?=From )")
_TRANSFER = "Content-Transfer-Encoding"
_FIELDS = FieldSettings(text_field=("text",))


def read_mail(stream: Bytes, encoding: str | None) -> Rows:
    """A record's line is its place in the mailbox."""
    text = decode_text(stream, "latin-1", "strict", newline=None)  # only the line ends change
    start = text.read(MAX_RECORD + 1).removeprefix("\xef\xbb\xbf").lstrip().encode("latin-1")
    if not start.startswith(b"From "):
        if start:
            row = _message(1, start, encoding)
            yield row._replace(part="") if isinstance(row, Row) else row
        return
    with tempfile.NamedTemporaryFile() as copy:  # the library takes only a path
        copy.write(start)
        copy.writelines(piece.encode("latin-1") for piece in iter(lambda: text.read(1 << 20), ""))
        copy.flush()
        with closing(mailbox.mbox(copy.name)) as box:
            for number, key in enumerate(box.iterkeys(), 1):
                yield _message(number, box.get_file(key).read(MAX_RECORD + 1), encoding)


def _message(number: int, data: bytes, encoding: str | None) -> Row | BadRow:
    if len(data) > MAX_RECORD:
        return BadRow(number, TOO_LONG)
    data = re.sub(rb"=[ \t]+\n", b"=\n", data)  # RFC 2045 says to ignore these spaces
    try:
        message = email.message_from_bytes(data, policy=email.policy.default)
        record = {name: str(message[name]) for name in ("subject", "from") if name in message}
        ids = (value for name, value in message.raw_items() if name.lower() == "message-id")
        record["id"] = ascii(next(ids, "").strip("<> \n\t"))[
            1:-1
        ]  # parsed, a faulty one is cut short
        time = message["date"] and message["date"].datetime
        text = "\n".join(line for body in _bodies(message) for line in _prose(body, encoding))
    except InputError as error:
        return BadRow(number, str(error))
    except (LookupError, ValueError, AttributeError, RecursionError) as error:
        return BadRow(number, f"The mail cannot be decoded: {error}.")
    return Row(number, {**record, "time": time, "text": text}, _FIELDS)


def _bodies(part: Any) -> Iterator[Any]:
    """A mail's text may come in several parts, with pictures between them."""
    if part.is_attachment():
        return
    if part.is_multipart() and part.get_content_subtype() not in ("alternative", "related"):
        for own in part.get_payload():
            yield from _bodies(own)
    elif (body := part.get_body(("plain", "html"))) is not None:
        yield body


def _prose(body: Any, encoding: str | None) -> list[str]:
    if transfer := body[_TRANSFER]:  # the library minds a space after it
        body.replace_header(_TRANSFER, transfer.strip())
    charset = body.get_content_charset("").replace("us-ascii", "") or encoding or "utf-8"
    text = body.get_payload(decode=True).decode(charset, "surrogateescape")
    if reason := fault(text):
        raise InputError(reason)
    if body.get_content_subtype() == "html":
        return html_paragraphs(text, also_left_out="blockquote[type=cite],.gmail_quote")
    return [own for _, own in paragraphs(enumerate(_QUOTED.sub("", text).splitlines()))]
