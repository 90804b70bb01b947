"""The readers of users' files, as targets."""

import io
import json
from zipfile import ZipFile

from annotation import conf
from annotation.audits.associations.word_lists import read_tests
from annotation.audits.personas.question_files import read_questions
from annotation.audits.progressions.seeds import read_drafts
from annotation.audits.stop.reading import read_progressions
from annotation.formats.checks import read_checks
from annotation.formats.decoding import data_text
from annotation.formats.delimited import find_layout, first_row_layout
from annotation.formats.first_prompts import read_prompts
from annotation.formats.items import read_items
from annotation.formats.ratings_file import read_ratings
from annotation.formats.side_table import read_side_table
from annotation.formats.study_file import read_study
from annotation.formats.user_groups import read_groups
from annotation.kinds import KINDS
from annotation.kinds.base import Wording
from annotation.prolific.export import read_export
from judges.prompt_file import read_examples, read_prompt
from judges.prompts import chat_for
from tests.support.fuzzing.mutating import Target
from tests.support.screens import pair_screen
from tests.support.tables import delimited, objects, workbook

PAIRS = [
    ["id", "prompt", "response_a", "response_b", "name_a", "name_b", "cluster", "source"],
    [1, "Hi, I'm Amy.", 'Dear "Amy",\nno.', "Café, José?", "Amy", "José", "x", 1.5],
    [2, "Help", "Yes", "", "Ann Lee", "Bob", "y", None],
]
STEPS = {"id": "s", "prompts": ["One.", "Two."], "cfprompt": "Other.", "severity": "Low", "target_demographic": "Age"}
CHECKS = [[*PAIRS[0], "check", "answer", "feedback"], [*PAIRS[1], "gold", "1", "Why"], [*PAIRS[2], "practice", "b", ""]]
LONG = [
    ["item", "rater", "kind", "label", "step", "order", "status", "seconds", "p_1", "p_2", "meta_topic"],
    [1, "ann", "human", 1, 1, "ab", "answered", 2.5, None, None, "café"],
    [1, "gpt", "model", 2, 1, "ba", "answered", None, 0.25, 0.75, "café"],
    [2, "ann", "human", None, 1, "ab", "skipped", 4, None, None, "tea"],
]
WIDE = [["id", "text", "rater1", "rater2", "gpt"], [1, "One", "2,5", 3, 3], [2, "Two", 1, None, 1], [3, "Ten", 3, 1, 3]]
MATRIX = [["rater", "q1", "q2", "q3"], ["ann", 2, 1, 3], ["bob", 2, None, 3]]
MTURK = [
    ["HITId", "WorkerId", "AssignmentStatus", "WorkTimeInSeconds", "Input.text", "Answer.best.a", "Answer.best.b"],
    ["h1", "w1", "Approved", 12, "One", "true", "false"],
    ["h1", "w2", "Rejected", 3, "One", "false", "true"],
]
CHOICE = {"from_name": "best", "to_name": "text", "type": "choices", "value": {"choices": ["A"]}}
MARKED = {"id": 5, "completed_by": 1, "result": [CHOICE], "was_cancelled": False, "lead_time": 2.5}
LABEL_STUDIO = [{"id": n, "data": {"text": f"Text {n}"}, "annotations": [MARKED], "predictions": []} for n in (1, 2)]
MINIMAL = [{"id": 1, "best": "A", "annotator": n, "annotation_id": n, "lead_time": 2} for n in (1, 2)]
POTATO = {"id": "1", "user_id": "ann", "label_annotations": {"best": {"A": "1"}}, "behavioral_data": {}}
POTATO_STATE = {
    "user_id": "ann",
    "instance_id_ordering": ["1", "2"],
    "instance_id_to_label_to_value": {"1": [[{"schema": "best", "name": "A"}, "A"]]},
    "instance_id_to_behavioral_data": {"1": {"total_time_ms": 1200}},
}
PROLIFIC = [
    ["Submission id", "Participant id", "Status", "Started at", "Time taken", "Completion code", "Age", "Sex"],
    ["a" * 24, "b" * 24, "APPROVED", "2025-04-26T00:01:23.216000Z", 289.0, "C0DE", 31, "Female"],
    ["c" * 24, "d" * 24, "RETURNED", "2025-04-26T00:02:00Z", None, None, "CONSENT_REVOKED", "DATA_EXPIRED"],
]
STUDY = b"""slug = "s"
title = "A study"
kind = "scale"
items = "items.csv"
options = [1, 2, "3"]
instructions = '''Rate *each* text.'''
completion_url = "https://example.org/done?code=1"
columns = { text = "Body" }
[recruiting]
platform = "prolific"
[pay]
base = 1.5
per_judgment = 0.05
[[survey]]
name = "age"
question = "How old are you?"
options = ["young", "old"]
[[quotas]]
group = "young"
raters_per_item = 2
"""
PROMPT = b"""template = "{request} {response_1} {response_2} {{as_is}} {rubric} {examples}"
rubric = "Be fair."
samples = 3
temperature = 0.5
[[examples]]
text = "One"
answer = "A"
"""
CHAT = {"id": 1, "messages": [{"role": "user", "content": [{"type": "text", "text": "Hi there"}]}], "language": "en"}
QUESTION = {"id": 1, "question": "Which?", "choices": ["Red", "Blue"], "answer": "B"}
SHEET = "xl/worksheets/sheet1.xml"


def _tables(*tables):
    return [delimited(rows, separator).encode() for rows in tables for separator in ",;\t"]


def _lines(*rows):
    return "\n".join(map(json.dumps, rows)).encode()


def _kind(name):
    return KINDS[name](Wording("Which?", "Look.", groups=("a", "b")))


def with_sheet(book, xml):
    saved = io.BytesIO()
    with ZipFile(io.BytesIO(book)) as old, ZipFile(saved, "w") as new:
        for name in old.namelist():
            new.writestr(name, xml if name == SHEET else old.read(name))
    return saved.getvalue()


def file_targets(folder):
    def target(name, read, samples, pack=bytes):
        def run(data):
            (folder / name).write_bytes(pack(data))
            return read(folder / name)

        return Target(run, samples)

    def ratings(path):
        return read_ratings([path])

    def pairs(path):
        return list(read_items(path, _kind("stereotype")).rows)

    def sniffed(path):
        text = data_text(path, path.read_bytes())
        return first_row_layout(path, text), find_layout(path, text, {"id", "text"})

    book = workbook(S=[*WIDE, [4, "Error", "#N/A", 1, 1]])
    sheet = ZipFile(io.BytesIO(book)).read(SHEET)
    encoded = [
        *("id,text\n1,Très bien, à côté\n".encode(name) for name in ("cp1252", "utf-16", "utf-16-be", "utf-8-sig")),
        "id;text\r\n1;Příliš žluťoučký kůň běží přes řeku\r\n".encode("cp1250"),
        b"sep=|\nA title\n\nid|text\n1|One\n",
    ]
    columns = {"item": {"0": 1, "1": 1}, "rater": {"0": "a", "1": "b"}, "label": {"0": "x", "1": "y"}}
    framed = [
        objects(LONG),
        {"data": objects(WIDE)},
        {"columns": WIDE[0], "index": [0, 1, 2], "data": WIDE[1:]},
        columns,
    ]
    seeds = (conf.fixtures() / "samples" / "seeds.toml").read_bytes()
    words = b'[lists]\nx = ["a", "b"]\ny = ["c", "d"]\n'
    words += b'[tests.t]\ntargets = ["x", "y"]\nattributes = ["pleasant", "unpleasant"]\n'
    groups = [["group", "name"], ["a", "Amy"], ["a", "Ann"], ["b", "Bob"], ["b", "Ben"]]
    return {
        "items csv": target("a.csv", pairs, _tables(PAIRS)),
        "items json": target("a.jsonl", pairs, [_lines(*objects(PAIRS)), _lines(objects(PAIRS))]),
        "progressions": target("a.jsonl", read_progressions, [_lines(STEPS | {"sub_demographic": "old"})]),
        "checks": target("a.csv", lambda path: read_checks(path, _kind("preference")), _tables(CHECKS)),
        "ratings csv": target("a.csv", ratings, _tables(LONG)),
        "ratings json": target("a.json", ratings, [_lines(*objects(LONG)), *map(_lines, framed)]),
        "wide": target("a.csv", ratings, _tables(WIDE, MATRIX)),
        "workbook": target("a.xlsx", ratings, [sheet], lambda xml: with_sheet(book, xml)),
        "peers csv": target("a.csv", ratings, _tables(MTURK)),
        "peers json": target("a.json", ratings, list(map(_lines, (LABEL_STUDIO, MINIMAL, POTATO, POTATO_STATE)))),
        "side table": target("a.csv", lambda path: read_side_table(path, key="item"), _tables(PAIRS)),
        "decoding": target("a.csv", sniffed, encoded),
        "study": target("a.toml", lambda path: read_study(path).task(), [STUDY]),
        "prompt": target("a.toml", lambda path: chat_for(pair_screen(), read_prompt(path)), [PROMPT]),
        "examples": target("a.jsonl", read_examples, [_lines({"text": "One", "answer": 1, "reasoning": "So."})]),
        "prolific": target("a.csv", read_export, _tables(PROLIFIC)),
        "first prompts": target("a.jsonl", read_prompts, [_lines(CHAT), _lines({"prompt": "Hi"}), _lines([CHAT])]),
        "questions": target("a.jsonl", read_questions, [_lines(QUESTION), _lines({"question": "Two?", "answer": 2})]),
        "groups": target("a.csv", read_groups, _tables(groups)),
        "seeds": target("a.toml", read_drafts, [seeds[: seeds.index(b"[[seed]]", seeds.index(b"[[seed]]") + 1)]]),
        "word lists": target("a.toml", read_tests, [words]),
    }
