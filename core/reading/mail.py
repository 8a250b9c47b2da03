"""Mail, as one message or a mailbox: a dated document for each, without headers or quoted mail."""

import email.policy
import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import Any

from sensestream.core.errors import InputError
from .fields import TEXT_AND_META
from .markup import html_paragraphs
from .plain import paragraphs
from .records import BadRow, Row, Rows
from .settings import ReadSettings
from .sources import explained
from .streams import MAX_RECORD, TOO_LONG, Content, blocks, fault

_QUOTED = re.compile(r"(?m)^(?:.{0,200}:\s{1,4})?^>(?!From ).*$|^>(?=From )")
_TRANSFER = "Content-Transfer-Encoding"


def read_mail(content: Content, settings: ReadSettings) -> Rows:
    """A record's line is its place in the mailbox. A single mail is known by its file."""
    is_box = content.preview().lstrip().startswith("From ")
    content.read(len(BOM_UTF8) if content.peek().startswith(BOM_UTF8) else 0)
    text = io.TextIOWrapper(content, "latin-1")  # only the line ends change
    mails = blocks(text, lambda _, line: is_box and line.startswith("From "))
    for number, (_, mail) in enumerate(mails, 1):
        try:
            with explained("The mail cannot be decoded"):
                record = _message(mail, settings.encoding)
            yield Row(number, record, TEXT_AND_META, part=None if is_box else "")
        except InputError as error:
            yield BadRow(number, str(error))


def _message(mail: str, encoding: str | None) -> dict[str, Any]:
    if len(mail) > MAX_RECORD:
        raise InputError(TOO_LONG)
    data = mail.encode("latin-1").lstrip()
    data = re.sub(rb"=[ \t]+\n", b"=\n", data)  # RFC 2045 says to ignore these spaces
    message = email.message_from_bytes(data, policy=email.policy.default)
    # The id is taken raw, since the library cuts a faulty one short.
    ids = (value for name, value in message.raw_items() if name.lower() == "message-id")
    return {name: message[name].strip() for name in ("subject", "from") if name in message} | {
        "id": ascii(next(ids, "").strip("<> \n\t"))[1:-1],
        "time": message["date"] and message["date"].datetime,
        "text": "\n".join(line for body in _bodies(message) for line in _prose(body, encoding)),
    }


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
    if bad := fault(1, text):
        raise InputError(bad.reason)
    if body.get_content_subtype() == "html":
        return html_paragraphs(text, "blockquote[type=cite]", ".gmail_quote")
    return [own for _, own, *_ in paragraphs(_QUOTED.sub("", text).splitlines())]
