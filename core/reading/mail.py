"""Mail, as one message or a mailbox: a dated document for each, without headers or quoted mail."""

import email.policy
import mailbox
import re
import tempfile
from contextlib import closing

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
    try:
        message = email.message_from_bytes(data, policy=email.policy.default)
        record: dict[str, object] = {"time": message["date"] and message["date"].datetime}
        headers = {name.lower(): value for name, value in message.raw_items()}
        record["id"] = (
            headers.get("message-id", "").strip("<> \r\n\t").encode(errors="replace").decode()
        )
        record |= {name: str(message[name]) for name in ("subject", "from") if name in message}
        body = message.get_body(("plain", "html"))
        if body and (transfer := body[_TRANSFER]):  # the library minds a space after it
            body.replace_header(_TRANSFER, transfer.strip())
        payload = body.get_payload(decode=True) if body else b""
        charset = body and body.get_content_charset("").replace("us-ascii", "")
        text = bytes(payload).decode(charset or encoding or "utf-8", "surrogateescape")
    except (LookupError, ValueError, AttributeError, RecursionError) as error:
        return BadRow(number, f"The mail cannot be decoded: {error}.")
    if reason := fault(text):
        return BadRow(number, reason)
    if body and body.get_content_subtype() == "html":
        own = html_paragraphs(text, also_left_out="blockquote[type=cite],.gmail_quote")
    else:
        own = [text for _, text in paragraphs(enumerate(_QUOTED.sub("", text).splitlines()))]
    return Row(number, record | {"text": "\n".join(own)}, _FIELDS)
