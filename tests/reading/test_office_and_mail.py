"""PDF, Word, spreadsheets, mail and XML, each written by a program that people use for it."""

import gzip
import io
import mailbox
import zipfile
from datetime import UTC, datetime
from email.message import EmailMessage

import docx
import fpdf
import openpyxl
import pytest

from sensestream.core.reading.records import Rejected

FIRST = (
    "The old mill stood on the bank of a slow river, and its wheel had not turned for many years, "
    "although the owner of the café next door still oiled it every spring."
)
SECOND = "A new plant makes the flour now."


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def pdf(*paragraphs, **encryption):
    document = fpdf.FPDF()
    if encryption:
        document.set_encryption(**encryption)
    document.add_page()
    document.set_font("helvetica", size=11)
    for paragraph in paragraphs:
        document.multi_cell(120, 5, paragraph, new_x="LMARGIN", align="L")
    return bytes(document.output())


def word():
    document = docx.Document()
    document.add_paragraph(FIRST[:10]).add_run(FIRST[10:]).bold = True
    document.add_table(1, 2).cell(0, 1).text = SECOND
    return saved(document)


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    return saved(book)


def mail(text, date="Mon, 6 Jan 2020 11:00:00 +0100", id="<1@example.org>", **content):
    message = EmailMessage()
    message["From"], message["Subject"] = "a@example.org", "Café "
    message["Date"], message["Message-ID"] = date, id
    message.set_content(text, **content)
    return message


@pytest.mark.parametrize("suffix", ["own", ".gz", "none", ".zip"])
@pytest.mark.parametrize("kind", ["pdf", "docx"])
def test_a_document_gives_its_paragraphs_however_it_comes(texts, kind, suffix):
    content, name = pdf(FIRST, SECOND) if kind == "pdf" else word(), f"a.{kind}"
    if suffix == ".zip":
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            archive.writestr(name, content)
        content, name = file.getvalue(), "a.zip"
    elif suffix != "own":
        content, name = (
            (gzip.compress(content), f"{name}.gz") if suffix == ".gz" else (content, "a")
        )
    assert texts(name, content) == [f"{FIRST}\n{SECOND}"]
    assert texts(name, content, unit="paragraph") == [FIRST, SECOND]


def test_a_workbook_gives_the_rows_of_each_sheet_that_has_texts(read):
    day = datetime(2026, 3, 4, 10)
    tickets = [["Tickets"], [], ["ID", "Date", "Body"], [7, day, f"{FIRST}\n{SECOND}"]]
    tickets += [[1234567890123, day.date(), SECOND]]
    totals, more = [["month", "count"], [1, 2]], [["text"], ['He said "a, b".']]
    found = read("a.xlsx", workbook(tickets, totals, more))
    assert [(item.line, item.value.text) for item in found] == [
        (4, f"{FIRST}\n{SECOND}"),
        (5, SECOND),
        (2, 'He said "a, b".'),
    ]
    assert [item.value.id for item in found[:2]] == ["7", "1234567890123"]
    assert [item.value.time.isoformat()[:13] for item in found[:2]] == [
        "2026-03-04T10",
        "2026-03-04T00",
    ]


@pytest.mark.parametrize("name", ["a", "a.csv"])
def test_a_workbook_is_known_by_its_content(texts, name):
    assert texts(name, workbook([["id", "text"], [1, SECOND]])) == [SECOND]


@pytest.mark.parametrize(
    "content",
    [
        {},
        {"cte": "quoted-printable", "charset": "latin-1"},
        {"cte": "base64"},
        {"subtype": "html"},
    ],
)
@pytest.mark.parametrize("name", ["a.eml", "1."])
def test_a_mail_is_its_decoded_body_with_its_date(read, name, content):
    message = mail(f"<p>{FIRST}</p>" if "subtype" in content else FIRST, **content)
    message.add_attachment(b"GIF89a", "image", "gif", disposition="inline")
    message.add_attachment(SECOND, disposition="inline")
    message.add_attachment(b"Not this.", "text", "plain", filename="notes.txt")
    (item,) = read(name, bytes(message))
    assert (item.value.text, item.value.time) == (
        f"{FIRST}\n{SECOND}",
        datetime(2020, 1, 6, 10, tzinfo=UTC),
    )
    assert item.value.meta == {"subject": "Café", "from": "a@example.org"}


@pytest.mark.parametrize(
    ("start", "end"), [(b"", b"\n"), (b"\xef\xbb\xbf", b"\r\n"), (b"\n", b"\r")]
)
def test_a_mailbox_gives_each_mail_without_what_it_quotes(read, tmp_path, start, end):
    box = mailbox.mbox(tmp_path / "box")
    box.add(mail(SECOND))
    box.add(bytes(mail("No text.")).replace(b"utf-8", b"no-such"))
    reply = f"From now on we agree.\n\nOn Monday you wrote:\n> {SECOND}\n"
    box.add(mail(reply, "Tue, 2 Feb 2021 11:00:00 +0000", "<2@example.org>"))
    box.close()
    first, bad, last = read("a.mbox", start + (tmp_path / "box").read_bytes().replace(b"\n", end))
    assert [(i.value.id, i.value.time.year, i.value.text) for i in (first, last)] == [
        ("1@example.org", 2020, SECOND),
        ("2@example.org", 2021, "From now on we agree."),
    ]
    assert bad.line == 2 and "no-such" in bad.reason


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "iso-8859-1"])
def test_xml_keeps_its_words_apart_and_its_sentences_whole(texts, encoding):
    content = f"""<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>
        <!DOCTYPE TEI SYSTEM "absent.dtd"><TEI xmlns="urn:x"><teiHeader>Not prose</teiHeader>
        <n>12</n><head>A café</head><lg><l>By the river</l><l>we sat</l></lg>
        <p>The <hi>m</hi>ill<note>It burnt.</note> stood<lb/>there&mdash;alone<ref>4</ref></p>
        <s><w>It</w><w>fell</w></s></TEI>"""
    assert texts("a.xml", content.encode(encoding), unit="paragraph") == [
        "A café",
        "By the river we sat",
        "The mill stood there—alone 4",
        "It fell",
        "It burnt.",
    ]


CUE = "1\n00:00:01,000 --> 00:00:02,000\nWe went home.\n"
VERTICAL = '<doc id="1">\n<s>\nWe\tPP\twe\nwent\tVVD\tgo\nhome\tNN\thome\n</s>\n</doc>\n'
LAUGHS = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.srt", CUE, "subtitles"),
        ("a.txt", CUE, "subtitles"),
        ("a.vtt", "WEBVTT\n", "subtitles"),
        ("a.vert", VERTICAL, "vertical"),
        ("a", VERTICAL, "vertical"),
        ("a.tex", "\\section{One}", "LaTeX"),
        ("a.doc", "{\\rtf1 We went home.}", "office"),
        ("a.xml", "<mediawiki><text>[[Home]]</text></mediawiki>", "WikiExtractor"),
        ("a.xml", "<a><b>We went home.</a>", "line 1"),
        ("a.xml", f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]><a>&e9;</a>', "amplification"),
        ("a.pdf", pdf(), "OCR"),
        ("a.pdf", pdf(FIRST)[:300], "as PDF"),
        ("a.pdf", pdf(FIRST, owner_password="a", user_password="b"), "password"),
        ("a.docx", word()[:900], "Word"),
        ("a.xlsx", b"not one", "spreadsheet"),
        ("a.xlsx", workbook([["question", "answer"], [FIRST, SECOND]]), "--text-field"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_what_cannot_be_read_is_refused_by_name(read, name, content, cause):
    (refusal,) = read(name, content)
    assert isinstance(refusal, Rejected) and cause in refusal.reason


ROWS = f'1,"A mill by a river","{FIRST}",05.03.2026\n3,"A plant in town","{SECOND}",14.03.2026\n'


@pytest.mark.parametrize("settings", [{}, {"text_field": ("3",)}])
def test_a_table_with_no_header_gives_every_row_of_its_longest_column(read, settings):
    found = [item.value for item in read("a.csv", ROWS, **settings)]
    assert [(d.text, d.time.date().isoformat()) for d in found] == [
        (FIRST, "2026-03-05"),
        (SECOND, "2026-03-14"),
    ]


@pytest.mark.parametrize("row", ["7,{}", "{},1", "7,{},2026-03-14"])
def test_a_short_first_text_is_not_taken_for_a_header(texts, row):
    sent = ["Thanks", FIRST.replace(",", ""), SECOND]
    assert texts("a.csv", "\n".join(map(row.format, sent))) == sent


@pytest.mark.parametrize(
    "header", ["No,Tell us all about your visit", "Name,What did you think of it?", ",0", "0,1"]
)
def test_a_header_may_be_a_question_or_a_number(texts, header):
    assert texts("a.csv", f"{header}\n1,{SECOND}\n2,{SECOND}\n") == [SECOND] * 2


@pytest.mark.parametrize("field", ["created_at", "date", "published_at", "timestamp"])
def test_json_is_dated_by_the_fields_that_date_a_table(read, field):
    (item,) = read("a.jsonl", f'{{"text": "A mill.", "{field}": "Wed Mar 04 09:00:00 +0000 2020"}}')
    assert item.value.time == datetime(2020, 3, 4, 9, tzinfo=UTC)
