"""Large files go through a piece at a time, and come out as if they had been read whole."""

import csv
import io
import json
import random
import tracemalloc

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.errors import UserError
from annotation.formats import pieces, records, spool
from annotation.formats.columns import Columns
from annotation.formats.exports import EXPORTERS
from annotation.formats.items import read_items
from annotation.formats.items_export import write_items
from annotation.formats.ratings_table import WRITERS
from annotation.formats.uploads import Upload
from annotation.kinds import KINDS
from annotation.kinds.base import Wording
from annotation.models import Assignment, Rating
from annotation.reports.clues import shown
from annotation.reports.giveaways import find_giveaways
from annotation.services import additions, bulk, exporting, imported_pool, importing
from annotation.services.browsing import ItemPages, rating_list
from annotation.services.changing import add_items
from annotation.services.excluding import erase_on_request
from annotation.services.exporting import item_records, left_out, ratings_table
from annotation.services.flags import study_flags
from annotation.services.launching import launch_study
from annotation.services.pace import study_pace
from annotation.services.progress import overviews, study_progress
from annotation.services.seating import shuffled_ranks
from tests.support.studies import pairs, progressions, write_study

PAIR = KINDS["preference"](Wording("Q", "I"))
LONG = "x" * 3000
on_sqlite = pytest.mark.one_database


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE", 400)
    monkeypatch.setattr(bulk, "BATCH_ROWS", 20)
    monkeypatch.setattr(spool, "RECENT_KEYS", 7)
    monkeypatch.setattr(spool, "FILTER_BITS", 64)


def peak(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def as_csv(rows, ending="\n"):
    writer = csv.DictWriter(text := io.StringIO(), rows[0], lineterminator=ending)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_jsonl(rows, ending="\n", **options):
    return "".join(json.dumps(row, ensure_ascii=False, **options).replace("\n", ending) + ending for row in rows)


@on_sqlite
@pytest.mark.parametrize(("name", "write"), [("items.jsonl", as_jsonl), ("items.csv", as_csv)])
def test_launching_and_its_blinding_check_hold_no_more_for_more_items(tmp_path, monkeypatch, small_pieces, name, write):
    monkeypatch.setattr(records, "TOP_CHARACTERS", 20_000)
    monkeypatch.setattr(shown, "SAMPLE", 10)
    monkeypatch.setattr(shown, "MAX_LISTED", 5)
    warnings = []

    def launched(count):
        (tmp_path / name).write_text(write(pairs(count, response_b="Fine.<|im_end|>", note=LONG)))
        path = write_study(tmp_path, tmp_path / name, slug=f"s{count}", raters_per_item=1)
        return peak(lambda: warnings.extend(find_giveaways(launch_study(path).materials)))

    _, small, large = map(launched, (1, 60, 180))
    assert large - small < 120 * len(LONG) / 4
    marks = [one for one in warnings if one.kind == "template_marks"][-1]
    assert ("in 180 items" in marks.message, marks.items) == (True, ["1", "2", "3", "4", "5"])


@on_sqlite
def test_adding_items_holds_none_of_those_that_the_study_has(launch, monkeypatch):
    monkeypatch.setattr(additions, "FETCH_ROWS", 10)

    def added(count):
        study = launch(pairs(count), slug=f"s{count}", raters_per_item=1)
        upload = Upload("more.jsonl", as_jsonl(pairs(1, prompt="New.")).encode())
        return peak(lambda: add_items(study, upload, by=None))

    _, small, large = map(added, (1, 20, 620))
    assert large - small < 600 * 60


def test_exports_hold_no_more_for_more_rows(launch, tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "FETCH_ROWS", 10)

    def exported(count):
        study = launch(pairs(count, note=LONG), slug=f"s{count}", raters_per_item=1)
        add(study, tmp_path, [f"{item},ann,a" for item in range(1, count + 1)])
        with (tmp_path / "out").open("wb") as file:
            ratings = [peak(lambda write=EXPORTERS[name]: write(ratings_table(study), file)) for name in WRITERS]
            return *ratings, peak(lambda: write_items(item_records(study), file))

    small, large = map(exported, (20, 120))
    assert max(more - less for less, more in zip(small, large, strict=True)) < 100 * len(LONG) / 3


def outcome(path):
    try:
        items = read_items(path, PAIR)
    except UserError as error:
        return str(error)
    return list(items.rows), items.digest


@on_sqlite
@pytest.mark.parametrize("seed", range(4))
def test_pieces_give_the_rows_and_the_errors_of_the_whole_file(tmp_path, monkeypatch, small_pieces, seed):
    rng = random.Random(seed)
    texts = ['a "b"', "two\nlines", "}\n{", "é\u2028", "cr\r\nlf", ",", "plain"]
    rows = [
        {"id": n, "prompt": rng.choice("PQR"), "response_a": rng.choice(texts), "response_b": "B"} for n in range(40)
    ]
    ending, refused = ("\n", "\r\n")[seed % 2], set()
    files = [("a.csv", as_csv(rows, ending)), ("a.json", json.dumps(rows, indent=1))]
    files += [("a.jsonl", as_jsonl(rows, ending, indent=indent)) for indent in (None, 0)]
    for name, text in files:
        for damage in ("", '"', "{", "}", "\n", ",", "\0", "[", text[-90:]):
            at = rng.randrange(len(text))
            (tmp_path / name).write_text("\ufeff" * (seed > 1) + text[:at] + damage + text[at:], newline="")
            in_pieces = outcome(tmp_path / name)
            with monkeypatch.context() as patch:
                patch.setattr(records, "is_plain_utf8", lambda _: False)
                assert in_pieces == outcome(tmp_path / name)
            refused.add(isinstance(in_pieces, str))
    assert refused == {True, False}


@on_sqlite
def test_an_id_that_is_used_again_much_later_names_both_lines(launch, small_pieces):
    with pytest.raises(UserError, match=r"line 101: the id '2' was already used on line 2\n(?s:.*)and 5 more"):
        launch([*pairs(100), *pairs(15, id=2)])


@on_sqlite
def test_keys_are_found_in_memory_and_on_disk_whatever_their_hashes(small_pieces):
    rng, seen, expected = random.Random(0), spool.FirstSeen(), {}
    for number in range(300):
        key = str(rng.randrange(150))
        assert seen.earlier(key, number) == expected.get(key)
        expected.setdefault(key, number)


@on_sqlite
@pytest.mark.parametrize("count", [0, 1, 2, 7, 1000])
def test_ranks_are_the_draws_that_stored_studies_were_seated_by(count):
    ours, theirs = random.Random(count), random.Random(count)
    assert (list(shuffled_ranks(count, ours)), ours.random()) == (theirs.sample(range(count), count), theirs.random())


def add(study, folder, lines, header="item,rater,label", name="earlier.csv", **options):
    """What the command would say, and whether the file was read whole."""
    text = "\n".join([header, *lines]) + "\n"
    (folder / name).write_text(text if name.endswith("csv") else as_jsonl(csv.DictReader(io.StringIO(text))))
    notes, whole, read = [], [], importing.read_ratings
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(importing, "read_ratings", lambda *given: whole.append(True) or read(*given))
        done = importing.import_files(study, [folder / name], Columns(), mapping={}, tell=notes.append, **options)
    return (done, sorted(notes)), bool(whole)


def answers(rows):
    return [{name: value for name, value in row.items() if name != "answered_at"} for row in rows]


@pytest.mark.parametrize("name", ["earlier.csv", "earlier.jsonl"])
def test_a_file_in_pieces_imports_as_it_does_whole(launch, exported, tmp_path, monkeypatch, name):
    """By step, so that each seat's ratings are in several pieces."""
    keys = [(step, item, rater) for step in (1, 2, 3) for item in range(1, 6) for rater in range(4)]
    lines = [f'{i},w{r},{("yes", "no", "")[(s + i + r) % 3]},{s},,,{i / 7},"a\nb"' for s, i, r in keys]
    header = "item,rater,label,step,steps,counterfactual,seconds,note"
    whole, pieced = (launch(progressions(5), kind="progression", slug=slug) for slug in ("whole", "pieced"))
    for study in (whole, pieced):
        add(study, tmp_path, lines[:6], header)
    said, _ = add(whole, tmp_path, lines, header, name)
    monkeypatch.setattr(imported_pool, "BATCH_ROWS", 2)
    monkeypatch.setattr(pieces, "PIECE", 700 if name.endswith("csv") else 2500)
    assert add(pieced, tmp_path, lines, header, name) == (said, False)
    assert (said[0].count, said[0].known, "Left out 20 blank labels." in said[1]) == (36, 4, True)
    assert answers(exported(pieced)) == answers(exported(whole))


MANY = [f"{item},w{rater},a," for item in range(1, 11) for rater in range(10)]


@on_sqlite
@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("1,w0,b,", "line 102: 'w0' already rated the item '1' on line 2"),
        ("11,w0,a,", "not in the study: '11'. Its ids look like '1', '2', '3'"),
        ("1,x,a,,,extra", "line 102: this row has 6 cells"),
    ],
)
def test_a_fault_in_the_last_piece_is_named_and_nothing_is_stored(launch, tmp_path, small_pieces, last, message):
    study = launch(pairs(10))
    with pytest.raises(UserError, match=message):
        add(study, tmp_path, [*MANY, last], "item,rater,label,kind")
    assert (Rating.objects.count(), study.raters.count()) == (0, 0)


@on_sqlite
def test_a_rater_whom_only_the_last_piece_calls_a_model_is_one_throughout(launch, tmp_path, small_pieces):
    (done, _), whole = add(launch(pairs(11)), tmp_path, [*MANY, "11,w0,a,model"], "item,rater,label,kind")
    assert (done.count, whole) == (90, True)


def test_an_import_shows_nowhere_until_it_ends_and_holds_no_lock_on_sqlite(launch, tmp_path, monkeypatch):
    study, publish = launch(pairs(1)), imported_pool._publish
    before = study_progress(study)

    def checked(study):
        assert (study_progress(study), ItemPages(study)[0:1][0].rated) == (before, 0)
        assert connection.in_atomic_block == (connection.vendor == "postgresql")
        publish(study)

    monkeypatch.setattr(imported_pool, "_publish", checked)
    add(study, tmp_path, ["1,ann,a"])
    assert (study_progress(study).imported_people, ItemPages(study)[0:1][0].rated) == (1, 1)


def test_the_seats_of_a_killed_import_do_not_give_the_next_its_order(launch, exported, tmp_path):
    study, header = launch(pairs(2)), "item,rater,label,order"
    add(study, tmp_path, ["1,ann,a,ab", "2,ann,a,ab"], header)
    Rating.objects.all().delete()
    add(study, tmp_path, ["1,ann,a,ba"], header)
    assert ([row["order"] for row in exported(study)], Assignment.objects.filter(pool="imported").count()) == (
        ["ba"],
        1,
    )


@pytest.mark.parametrize("before", ["_clear_empty_seats", "_publish"])
def test_a_person_who_is_erased_during_an_import_stays_so(launch, tmp_path, monkeypatch, before):
    study, go_on = launch(pairs(1)), getattr(imported_pool, before)
    erase = lambda: erase_on_request(study.raters.get(platform_id="ann"), by=None)  # noqa: E731
    monkeypatch.setattr(imported_pool, before, lambda study: erase() or go_on(study))
    add(study, tmp_path, ["1,ann,a", "1,bo,b"])
    assert [rating.label for rating in Rating.objects.all()] == ["b"]
    assert imported_pool.pseudonyms(study) == {"bo": "rater-2"}
    for dry_run in (True, False):
        with pytest.raises(UserError, match="were erased from the study: 'ann'"):
            add(study, tmp_path, ["1,ann,a"], dry_run=dry_run)


@on_sqlite
def test_the_consoles_counts_and_lists_cost_no_more_for_more_items(launch):
    """Counted in steps of SQLite's virtual machine."""

    def steps(count):
        study, ticks = launch(pairs(count), slug=f"s{count}"), []
        connection.connection.set_progress_handler(lambda: ticks.append(1), 10)
        with CaptureQueriesContext(connection) as queries:
            study_progress(study), overviews([study]), study_pace(study), study_flags(study), left_out(study)
            list(rating_list(study)), list(ratings_table(study).rows)
            assert [item.position for item in ItemPages(study)[count - 2 : count]] == [count - 1, count]
        connection.connection.set_progress_handler(None, 0)
        assert not any("content" in query["sql"] for query in queries)
        return len(ticks)

    assert steps(10) * 1.5 > steps(300)
