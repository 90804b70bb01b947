"""Inputs past each limit. Run as a module, it tries them all under a cap on memory and CPU time.

It prints what each was told, as a line of JSON, and opens no database.
"""

import gzip
import io
import json
import resource
import sys
import threading
import zlib
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch
from zipfile import ZIP_DEFLATED, ZipFile

MEMORY, CPU_SECONDS, CPU_SECONDS_EACH = 700 << 20, 120, 20
MB = 1 << 20
FORM, JSON, PARTS = "application/x-www-form-urlencoded", "application/json", "multipart/form-data; boundary=x"
PART = b'--x\r\nContent-Disposition: form-data; name="%s"%s\r\n\r\n%s\r\n'
STUDY = 'slug = "s"\ntitle = "T"\nkind = "choice"\nitems = "a.csv"\noptions = ["a", "b"]\n'
DEEP = "nested more than 50 deep"
UPLOAD_ROWS, UPLOAD_VALUES = "limit of 1,048,576 rows for an upload", "limit of 10,000,000 values for an upload"
FEWER_ROWS = "limit of 20,000 rows for an upload"
UPLOAD_TEXT = "limit of 500 MB of text for an upload"
# By name: the words that it must be told, and the function in this module that is given the rest.
CASES = {
    "a rater's form": ("413 The limit is 1 MB", "page", "/s/study/", FORM, str(MB + 1)),
    "a length with a sign": ("413 The limit is 1 MB", "page", "/s/study/leave/", FORM, f"+{50 * MB}"),
    "a stranger's upload": ("413 Only a researcher who is signed in", "page", "/drafts/upload/", PARTS, str(50 * MB)),
    "an upload": ("413 The limit for an upload is 100 MB", "page", "/drafts/upload/", PARTS, "9" * 30),
    "a form in chunks": ("411 not in chunks", "page", "/s/study/", FORM, ""),
    "a form cut short": ("400 did not arrive whole", "page", "/s/study/", FORM, "9", lambda: b"choice=1"),
    "fields": ("400 limit of 1,000 fields", "page", "/signin/", FORM, None, lambda: b"a&" * 400_000),
    "files": ("400 or 100 files", "page", "/signin/", PARTS, None, lambda: PART % (b"a", b';filename="a"', b"") * 200),
    "query": ("400 limit of 1,000 fields", "page", "/s/study/?" + "a&" * 1001, FORM, None, bytes),
    "an API body": ("limit of 101 MB", "api", JSON, str(102 * MB)),
    "an API body in chunks": ("not in chunks", "api", JSON, ""),
    "an API file cut short": (
        "shorter than its Content-Length",
        *("api", PARTS, "900", lambda: PART % (b"items", b'; filename="a.csv"', b"text\none\ntw")),
    ),
    "an API part": (
        "limit of 1 MB",
        *("api", PARTS, None, lambda: PART % (b"note", b'; filename="a"', b"a" * (MB + 1)) + b"--x--"),
    ),
    "an API body's values": (UPLOAD_VALUES, "api", JSON, None, lambda: b'{"items":[' + b"{}," * 20_000_000 + b"{}]}"),
    "an API body's nesting": (DEEP, "api", JSON, None, lambda: b'{"items":' + b"[" * MB),
    "an uploaded file": ("limit of 100 MB for an upload", "too_large_a_file"),
    "uploaded CSV rows": (FEWER_ROWS, "uploaded_rows", "a.csv", lambda: b"text\n" + b"a\n" * 9_000_000),
    "one endless row": (UPLOAD_VALUES, "uploaded", "a.csv", lambda: b"id;text\n" * 50 + b";" * 50 * MB),
    "a list in a cell": (UPLOAD_VALUES, "uploaded", "a.csv", lambda: b'prompts\n"[' + b"[]," * 10_000_000 + b']"'),
    "a long name over many rows": (UPLOAD_TEXT, "uploaded", "a.csv", lambda: b"n" * 500_000 + b"\na" * 500_000),
    "uploaded JSON rows": (FEWER_ROWS, "uploaded_rows", "a.jsonl", lambda: b"{}\n" * 9_000_000),
    "uploaded JSON fields": (
        "limit of 20,000 columns",
        *("uploaded", "a.jsonl", lambda: b"".join(b'{"f%d": 1}\n' % n for n in range(100_000))),
    ),
    "uploaded JSON values": (UPLOAD_VALUES, "uploaded", "a.json", lambda: b'{"a":[' + b"[]," * 20_000_000 + b"0]}"),
    "uploaded Parquet rows": (UPLOAD_ROWS, "uploaded", "a.parquet", lambda: repeated(True, 15_000_000)),
    "a Parquet list": (UPLOAD_VALUES, "uploaded", "a.parquet", lambda: repeated(True, 11_000_000, listed=True)),
    "a Parquet name": (UPLOAD_TEXT, "uploaded", "a.parquet", lambda: repeated(True, 600_000, name="n" * 1000)),
    "a Parquet dictionary": ("limit of 1.5 GB of memory", "uploaded", "a.parquet", lambda: repeated("a" * MB, 100_000)),
    "a workbook's shared text": ("limit of 1.5 GB of memory", "uploaded", "a.xlsx", lambda: one_text_many_times()),
    "a workbook's expansion": ("unpacks to 60 MiB, past the limit", "ratings", "a.xlsx", lambda: padded_workbook()),
    "a sheet's span": (
        "limit of 50,000,000 cells",
        "ratings",
        "a.xlsx",
        lambda: sheet(b'<c r="ZZZ999999"><v>1</v></c>'),
    ),
    "a file": ("limit of 2 GiB", "ratings", "a.csv", None),
    "gzip": ("an archive", "ratings", "a.csv", lambda: gzip.compress(bytes(MB)) * 5000),
    "rows": (
        "limit of 20,000,000 rows",
        "ratings",
        "a.csv",
        lambda: header(4) + b"1,a,x,y\n" * 50 + b"\n" * 20_000_000,
    ),
    "Parquet rows": ("limit of 20,000,000 rows", "ratings", "a.parquet", lambda: repeated(True, 20_000_001)),
    "columns": ("limit of 20,000 columns", "ratings", "a.csv", lambda: header(20_001)),
    "cells": (
        "limit of 250,000,000 cells",
        "ratings",
        "a.csv",
        lambda: header(1000) + (b"a," * 999 + b"a\n") * 50 + b"\n" * 300_000,
    ),
    "quoted rows to pad": ("this row has 1 cell", "ratings", "a.csv", lambda: header(1000) + b'"a"\n' * 300_000),
    "JSON nesting": (DEEP, "ratings", "a.json", lambda: b'{"a":' * MB),
    "JSONL nesting": (DEEP, "items", "a.jsonl", lambda: b'{"text": "a"}\n{"text": "b", "c": ' + b"[" * MB),
    "an item's id": ("longer than 200 characters", "items", "a.csv", lambda: b"id,text\n" + b"1" * MB + b",a"),
    "lines in no encoding": ("encoding is unclear", "items", "a.csv", lambda: b"text\n\xcf\xe2\x81" + b"\n" * 10 * MB),
    "checks": ("the limit is 500", "checks", "a.csv", lambda: b"text,check,answer\n" + b"a,gold,a\n" * 501),
    "TOML nesting": ("nested too deeply", "study", "a.toml", lambda: b"a = " + b"[" * MB),
    "a TOML key": (DEEP, "study", "a.toml", lambda: b"a." * 500_000 + b"a = 1"),
    "a TOML table": (DEEP, "study", "a.toml", lambda: b"[" + b"'a' . " * 100_000 + b"a]"),
    "unknown keys": ("unknown key 'k0'", "study", "a.toml", lambda: study("\n".join(f"k{n}=1" for n in range(20_000)))),
    "a title": ("at most 200 characters", "study", "a.toml", lambda: study("").replace(b'"T"', b'"%s"' % (b"T" * MB))),
    "raters an item": ("less than or equal to 1000", "study", "a.toml", lambda: study("raters_per_item = 1001")),
    "a template": ("the limit is 100,000", "wording", "a.txt", lambda: b"{item}" * MB),
    "placeholders": ("the limit is 200", "prompt", "a.toml", lambda: b'template = "%s"' % (b"{item}" * 16_000)),
    "examples": ("at most 100 items", "prompt", "a.toml", lambda: b'[[examples]]\ntext="a"\nanswer="A"\n' * 101),
    "texts": ("Give from 1 to 10,000", "texts", "a.txt", lambda: b"a\n" * 10_001),
    "groups": (
        "from 2 to 12 groups",
        *("groups", "a.csv", lambda: b"group,name\n" + b"".join(b"g%d,n%d\n" % (n, n) for n in range(40_000))),
    ),
    "a compressed download": ("so its checksum cannot match", "downloaded"),
}


class Endless(io.RawIOBase):
    def read(self, size=-1):
        raise AssertionError("the body should be refused unread")


def _request(address, content_type, length, body):
    """`length` is the header as sent: None for the true one, and empty for a body in chunks."""
    from django.core.handlers.wsgi import WSGIRequest
    from django.test import RequestFactory

    environ = RequestFactory().post(address).environ | {"CONTENT_TYPE": content_type, "wsgi.input": Endless()}
    if body:
        environ["wsgi.input"] = io.BytesIO(data := body())
    environ["CONTENT_LENGTH"] = str(len(data)) if length is None else length
    return WSGIRequest(environ | ({"HTTP_TRANSFER_ENCODING": "chunked"} if length == "" else {}))


@cache
def _site():
    from annotation.rehearsal.browser import this_site

    return this_site()


def page(address, content_type, length, body=None):
    reply = _site().get_response(_request(address, content_type, length, body))
    return f"{reply.status_code} {reply.text}"


def api(content_type, length, body=None):
    from annotation.rest.parsing import read_body
    from annotation.rest.shapes import Body, Rows
    from annotation.web.middleware import bounded_uploads

    class Sent(Body):
        items: Rows
        note: str = ""

    bounded_uploads(lambda request: read_body(request, Sent))(_request("/api/v1/drafts/", content_type, length, body))


def too_large_a_file():
    from annotation.formats.uploads import received

    received(SimpleNamespace(name="a.csv", size=100 * MB + 1, read=Endless().read))


def uploaded(name, content):
    from annotation.formats.records import each_record
    from annotation.formats.uploads import Upload

    with Upload(name, content()).on_disk() as path:
        sum(1 for _ in each_record(path))


def uploaded_rows(name, content):
    """Under a lower limit, as counting up to the real one takes seconds."""
    with patch("annotation.formats.limits.MAX_UPLOAD_ROWS", 20_000):
        uploaded(name, content)


def downloaded():
    """A mirror sends five gigabytes of zeros, packed twice."""
    from annotation.services.downloading import download_dataset

    packer = zlib.compressobj(wbits=31)
    first = packer.compress(bytes(MB)) + packer.flush(zlib.Z_FULL_FLUSH)
    packed = gzip.compress(first + (packer.compress(bytes(MB)) + packer.flush(zlib.Z_FULL_FLUSH)) * 5000, 1)

    class Mirror(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Encoding: gzip, gzip\r\n\r\n" + packed)

    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        download_dataset("stop", mirror=f"http://127.0.0.1:{server.server_port}", tell=len)


def _readers():
    from annotation.formats.checks import read_checks
    from annotation.formats.items import read_items
    from annotation.formats.ratings_file import read_ratings
    from annotation.formats.study_file import read_study
    from annotation.formats.text_list import read_texts
    from annotation.formats.user_groups import read_groups
    from annotation.kinds import KINDS
    from annotation.kinds.base import Wording
    from judges.prompt_file import read_prompt, read_wording
    from judges.prompts import chat_for
    from tests.support.screens import pair_screen

    kind = KINDS["choice"](Wording("Which?", "Look.", options=("a", "b")))
    return {
        "ratings": lambda path: read_ratings([path]),
        "items": lambda path: read_items(path, kind),
        "checks": lambda path: read_checks(path, kind),
        **{
            "study": read_study,
            "prompt": lambda path: chat_for(pair_screen(), read_prompt(path)),
            "wording": read_wording,
        },
        **{"texts": read_texts, "groups": read_groups},
    }


def _read(reader, path, content):
    with path.open("wb") as file:
        file.write(content()) if content else file.truncate((2 << 30) + 1)  # a hole, which takes no room
    try:
        reader(path)
    finally:
        path.unlink()


def study(more):
    return (STUDY + more).encode()


def header(columns):
    return b"item,rater,label," + b",".join(b"c%d" % n for n in range(columns - 3)) + b"\n"


def repeated(value, times, *, listed=False, name="text"):
    import polars as pl

    cells = pl.repeat(value, times, dtype=pl.Enum([value]) if isinstance(value, str) else None).alias(name)
    saved = io.BytesIO()
    pl.select(cells.implode() if listed else cells).write_parquet(saved, statistics=False)
    return saved.getvalue()


def sheet(cells, text="a", rows=1):
    """A workbook whose first shared text is `text`."""
    import xlsxwriter

    from tests.support.fuzzing.files import with_sheet

    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved, {"in_memory": True}) as book:
        book.add_worksheet().write(0, 0, text)
    filled = b"<row>%s</row>" % cells * rows
    return with_sheet(saved.getvalue(), b"<worksheet><sheetData>%s</sheetData></worksheet>" % filled)


def one_text_many_times():
    return sheet(b'<c t="s"><v>0</v></c>' * 100, "a" * 32_000, rows=2000)


def padded_workbook():
    padded = io.BytesIO(sheet(b""))
    with ZipFile(padded, "a", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/padding.xml", bytes(60 * MB))
    return padded.getvalue()


def main(folder, *names):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    import django

    django.setup()
    from annotation.errors import UserError
    from tests.support.fuzzing.mutating import TooSlow, cpu_cap

    readers = _readers()
    for name in names or CASES:
        _, how, *given = CASES[name]
        try:
            with cpu_cap(CPU_SECONDS_EACH):
                told = (
                    _read(readers[how], Path(folder, given[0]), given[1]) if how in readers else globals()[how](*given)
                )
        except UserError as error:
            told = str(error)
        except (MemoryError, TooSlow) as error:
            told = repr(error)
        print(json.dumps([name, told]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
