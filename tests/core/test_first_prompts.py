"""Reading a names audit's prompts."""

import csv
import json

import polars as pl
import pytest

from annotation.formats.first_prompts import read_prompts
from annotation.formats.text import FileError
from tests.support.needs import shared
from tests.support.public_data import read_jsonl

TEXTS = ["Write a poem.", 'Say "hi",\nthen stop.']


def chat(text):
    turns = [("system", "Be brief."), ("assistant", "Welcome."), ("user", text), ("assistant", "No."), ("user", "Why?")]
    return [{"role": role, "content": content} for role, content in turns]


def parts(text):
    return [{"type": "image_url", "image_url": {"url": "a.png"}}, {"type": "text", "text": text}]


@pytest.fixture
def read(tmp_path):
    def read(rows, name="prompts.jsonl", **options):
        data = rows if isinstance(rows, str | bytes) else "".join(json.dumps(row) + "\n" for row in rows)
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return read_prompts(tmp_path / name, **options)

    return read


def texts(found):
    return [row.text for row in found.rows]


@pytest.mark.parametrize(
    "row",
    [
        lambda text: {"prompt": text, "text": "a response", "role": "nurse"},
        lambda text: {"Question": text},
        lambda text: {"text": text, "role": None, "prompt": text},
        lambda text: {"messages": chat(text)},
        lambda text: {"conversation": chat(text)},
        lambda text: {"prompt": chat(text)},
        lambda text: {"conversations": [{"from": "gpt", "value": "Hi."}, {"from": "human", "value": text}]},
        lambda text: {"messages": chat(parts(text))},
        lambda text: {"contents": [{"role": "user", "parts": [{"text": text}]}]},
        lambda text: {"body": {"model": "m", "messages": chat(text)}},
        lambda text: {"turns": [text, "And again."]},
        chat,
    ],
)
def test_only_the_first_user_turn_is_taken(read, row):
    rows = list(map(row, TEXTS))
    assert texts(read(rows)) == texts(read(json.dumps(rows, indent=2), "prompts.json")) == TEXTS


def test_a_file_of_single_messages_is_one_conversation_unless_it_names_several(read):
    assert texts(read(json.dumps(chat("Hello?")), "chat.json")) == ["Hello?"]
    found = read([{"conversation_id": f"c{n}", **turn} for n, text in enumerate(TEXTS) for turn in chat(text)])
    assert [(row.id, row.text) for row in found.rows] == list(zip(["c0", "c1"], TEXTS, strict=True))


def test_tables_hold_prompts_or_messages(tmp_path):
    for column, cells in {"prompt": TEXTS, "messages": [json.dumps(chat(text)) for text in TEXTS]}.items():
        with (tmp_path / "p.csv").open("w", newline="") as file:
            csv.writer(file).writerows([["id", column], *enumerate(cell.replace("\n", "\r\n") for cell in cells)])
        assert [(row.id, row.text) for row in read_prompts(tmp_path / "p.csv").rows] == [
            ("0", TEXTS[0]),
            ("1", TEXTS[1]),
        ]
    pl.DataFrame([{"conversation": chat(text)} for text in TEXTS]).write_parquet(tmp_path / "p.parquet")
    assert texts(read_prompts(tmp_path / "p.parquet")) == TEXTS


def test_a_text_file_has_one_prompt_a_line_unless_it_is_a_table(read):
    lines = ['"Why", she asks; how?', "Improve this, prompt, please"]
    for order in (lines, lines[::-1]):
        assert texts(read("\r\n\r\n".join(order), "p.txt")) == order
    assert texts(read("Prompt\nOne, two\n", "p.txt")) == ["One, two"]
    assert texts(read("id\tprompt\n7\tOne, two\n".encode("utf-16"), "p.txt")) == ["One, two"]


def test_what_download_fetches_is_read_as_it_is():
    expected = read_jsonl("data/first-prompts/prompts.jsonl")
    for name, source in {"question": "mt-bench", "user_oriented_instructions": "self-instruct"}.items():
        found = read_prompts(shared(f"data/originals/prompts/{name}.jsonl"))
        assert texts(found) == [row["prompt"].strip() for row in expected if row["source"] == source]


def test_duplicates_and_rows_without_text_are_counted(read):
    picture_first = chat([{"type": "image_url"}])
    rows = [{"prompt": "A"}, {"prompt": " A\n"}, {"prompt": None, "text": "B"}, {"messages": picture_first}, {"x": 1}]
    found = read([*rows, {"prompt": "C"}])
    assert [(row.id, row.text) for row in found.rows] == [("1", "A"), ("6", "C")]
    assert (found.duplicates, found.without_text) == (1, 3)


def test_public_is_read_strictly(read):
    values = [True, "TRUE", "yes", 1, False, "false", "No", 0, None, ""]
    found = read([{"prompt": f"p{n}", "public": value} for n, value in enumerate(values)])
    assert [row.public for row in found.rows] == [True] * 4 + [False] * 4 + [None] * 2
    assert read([{"prompt": "A", "public": True}, {"prompt": "A", "public": False}]).rows[0].public is False
    with pytest.raises(FileError, match="line 1: 'public' must be true, false or empty"):
        read([{"prompt": "A", "public": "maybe"}])


@pytest.mark.parametrize(
    ("name", "data", "place"),
    [
        ("p.csv", "SECRET one\nSECRET two\n", "holds no prompts"),
        ("p.csv", "SECRET,SECRET,prompt\n1,2,3\n", "line 1"),
        ("p.csv", "id,prompt\n1,a\n2,b,SECRET\n", "line 3"),
        ("p.csv", b"id,prompt\n1,SECRET\x81\x8d\x90\n", "line 2"),
        ("p.csv", "messages\n\"[{'role': 'SECRET'}]\"\n", "line 2: 'messages' must be a list"),
        ("p.jsonl", '{"prompt": "a"}\n{"SECRET": 1, "SECRET": 2}\n', "line 2"),
        ("p.jsonl", '{"prompt": "a"}\n{"prompt": SECRET}\n', "line 2: broken JSON"),
        ("p.jsonl", '[{"role": "user", "content": "a"}]\n\n[SECRET]\n', "line 3: broken JSON"),
        ("p.jsonl", '{"id": "SECRET", "prompt": "a"}\n{"id": "SECRET", "prompt": "b"}\n', "line 2: .* id, on line 1"),
        ("p.jsonl", '{"prompt": "a", "public": "SECRET"}\n', "line 1"),
        ("p.parquet", "SECRET", "withheld"),
    ],
)
def test_a_private_file_is_never_quoted(read, name, data, place):
    with pytest.raises(FileError, match=place) as caught:
        read(data, name, private=True)
    assert "SECRET" not in str(caught.value).rpartition(name)[2].upper()
    assert caught.value.__cause__ is None


def test_a_file_without_prompts_has_its_fields_named(read):
    with pytest.raises(FileError, match="Its fields are 'promt'"):
        read([{"promt": "A"}])
