"""The file that holds a backup or an archive refuses what is damaged, foreign or too large."""

import gzip
import json
import random
import tracemalloc
from datetime import UTC, datetime

import pytest

from annotation.errors import UserError
from annotation.formats import snapshot_file
from annotation.formats.snapshot_file import Header, Piece, Rows, Writer, verified
from annotation.services.backups.private_file import private_file
from tests.support.copies import rewritten

NOW = datetime(2026, 1, 2, tzinfo=UTC)
HEADER = Header(blindpanel="backup", release="1", database="SQLite", taken_at=NOW, migrations=[])
RECORDS = [Piece("secret_key", b"\x00key"), Rows("table", ["id", "text"], [[1, "one"], [2, "二"]])]


def written(path, records=RECORDS):
    with private_file(path, "backup") as file:
        writer = Writer(file, HEADER)
        for record in records:
            (writer.file if isinstance(record, Piece) else writer.rows)(*vars(record).values())
        writer.close()
    return path


def read(path):
    return list(verified(path, "backup").records())


def test_no_cut_or_changed_byte_gives_other_records(tmp_path):
    whole, path = written(tmp_path / "whole").read_bytes(), tmp_path / "bad"
    assert read(tmp_path / "whole") == RECORDS
    for at in range(len(whole)):
        path.write_bytes(whole[:at])
        with pytest.raises(UserError, match=r"cut short|not a file that|cannot be unpacked"):
            read(path)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :])
        try:
            assert read(path) == RECORDS  # gzip's own headers hold bytes that mean nothing
        except UserError as error:
            assert str(path) in str(error)


def test_changed_records_under_a_right_checksum_are_read_or_refused(tmp_path):
    source, rng = written(tmp_path / "whole"), random.Random(0)
    odd = [None, -1, 1e400, "", "é", [], [[]], [1], {}, {"a": {}}, True]

    def change(records):
        record = rng.choice(records)
        record[rng.choice(list(record))] = rng.choice(odd)

    refused = 0
    for _ in range(200):
        try:
            read(rewritten(source, tmp_path / "odd", change))
        except UserError:
            refused += 1
    assert refused > 100


def test_other_files_are_named_for_what_they_are(tmp_path):
    source, path = written(tmp_path / "whole"), tmp_path / "bad"
    plain = gzip.decompress(source.read_bytes())
    for data, why in [
        (b"SQLite format 3\x00", "not a file that `blindpanel backup` wrote"),
        (gzip.compress(b"item,rater\n"), "not a file that"),
        (gzip.compress(plain.replace(b"one", b"won")), "checksum is wrong"),
        (gzip.compress(plain * 2), "follows its end"),
        (gzip.compress(plain.replace(b'"format":1', b'"format":2')), "newer Blindpanel wrote it, in format 2"),
        (gzip.compress(b'{"blindpanel":"backup","a":' + b"[" * 100_000 + b"\n"), "not a JSON object"),
    ]:
        path.write_bytes(data)
        with pytest.raises(UserError, match=why):
            read(path)
    with pytest.raises(UserError, match=r"a backup of a whole installation\. Use `blindpanel restore`"):
        verified(source, "archive")
    for path, why in ((tmp_path, "not an ordinary file"), (tmp_path / "absent", "No such file")):
        with pytest.raises(UserError, match=why):
            read(path)


def test_a_file_that_expands_too_far_is_refused_in_little_memory(tmp_path, monkeypatch):
    header = gzip.compress(json.dumps(HEADER.model_dump(mode="json"), separators=(",", ":")).encode() + b"\n")
    path = tmp_path / "bomb"
    tracemalloc.start()
    try:
        for ending, most in ((b"\n", 100), (b"", 10)):  # many lines, or one
            path.write_bytes(header + gzip.compress(b" " * 1_000_000 + ending) * 4000)
            with pytest.raises(UserError, match=f"expands to over {most} times"):
                read(path)
        assert tracemalloc.get_traced_memory()[1] < 40 << 20
    finally:
        tracemalloc.stop()
    monkeypatch.setattr(snapshot_file, "MAX_LINE_BYTES", 2 << 20)
    with pytest.raises(UserError, match="past the limit of 2 MiB"):
        read(path)


def test_our_own_files_are_never_refused_for_repeating_themselves(tmp_path):
    records = [Rows("table", ["text"], [["a" * size]]) for size in [1_000_000] * 12 + [12_000_000]]
    assert read(written(tmp_path / "dull", records)) == records


def test_only_an_earlier_file_of_its_kind_is_replaced_and_only_by_a_whole_one(tmp_path):
    (database := tmp_path / "blindpanel.sqlite3").write_text("precious")
    with pytest.raises(UserError, match="not an earlier backup"):
        written(database)
    path = written(tmp_path / "backup", [])
    path.chmod(0o644)
    with pytest.raises(TypeError):
        written(path, [*RECORDS, Rows("table", ["id"], [[object()]])])
    assert read(path) == [] and sorted(tmp_path.iterdir()) == [path, database]
    assert read(written(path)) == RECORDS and path.stat().st_mode & 0o777 == 0o600
