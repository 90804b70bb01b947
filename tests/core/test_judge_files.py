"""Prompt files, examples and the price list."""

import pytest

from annotation.errors import UserError
from judges.price_list import create_price_list, read_price_list
from judges.prices import Price
from judges.prompt_file import checked_prompt, read_examples, read_prompt, read_wording
from judges.settings import Example


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setenv("BLINDPANEL_HOME", str(tmp_path))

    def write(name, text):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


def test_the_same_words_are_the_same_settings_however_they_were_saved(write):
    toml = write("p.toml", 'rubric = """\nBe fair.\nBe brief.\n"""\n[[examples]]\ntext = "x\\ny"\nanswer = "3"')
    rubric = read_wording(write("r.txt", "Be fair.\r\nBe brief.\r\n".encode("utf-16")))
    for name, text in (
        ("e.csv", 'id;Text;Answer\r\n1;"x\r\ny"; 3\r\n'),
        ("e.jsonl", '{"text": "x\\ny", "answer": 3, "reasoning": null}\n'),
    ):
        settings = checked_prompt({"rubric": rubric, "examples": read_examples(write(name, text))})
        assert settings == checked_prompt(read_prompt(toml).stored())
    assert (settings.rubric, settings.examples) == ("Be fair.\nBe brief.", (Example(text="x\ny", answer="3"),))


@pytest.mark.parametrize(
    ("read", "name", "text", "said"),
    [
        (read_prompt, "p.toml", "samples = 3\nrubrik = 'x'", "line 2: unknown key 'rubrik'. Did you mean 'rubric'?"),
        (read_prompt, "p.toml", "temperature = nan", "line 1: 'temperature' should be a finite number"),
        (read_prompt, "p.toml", "[[examples]]\ntext = 'x'", "the key 'answer' is missing in entry 1"),
        (read_prompt, "p.toml", "rubric = '", "broken TOML"),
        (read_wording, "r.txt", "caf\xe9".encode("latin-1"), "line 1: this is not UTF-8 text"),
        (read_wording, "r.txt", " \n", "is empty"),
        (read_examples, "e.csv", "text,answer\nx,A\ny,\n", "line 3: 'answer'"),
        (read_examples, "e.csv", "text,answer\n", "holds no examples"),
        (read_examples, "e.jsonl", '{"text": "x", "answer": true}', "line 1: 'answer' should be a valid string"),
    ],
)
def test_a_fault_is_named_with_its_line(write, read, name, text, said):
    with pytest.raises(UserError) as raised:
        read(write(name, text))
    assert said in str(raised.value)


def test_text_that_a_database_would_refuse_is_refused():
    with pytest.raises(UserError, match="'examples' holds a NUL"):
        checked_prompt({"examples": [{"text": "a\0", "answer": "A"}]})


def test_a_new_price_list_is_empty_and_its_own_example_works(write, tmp_path):
    assert (read_price_list().price, list(tmp_path.iterdir())) == ([], [])
    create_price_list()
    assert read_price_list().price == []
    example = (tmp_path / "prices.toml").read_text().partition("# [[price]]")[2].replace("\n# ", "\n")
    write("prices.toml", f"[[price]]{example}[[price]]\nmodel = 'openai/NAME'\ninput = 0\noutput = 2")
    prices = read_price_list()
    assert prices.of("openai/NAME", "https://example.org/v1/") == Price(1.5, 6)
    assert prices.of("openai/NAME", "https://example.com/v1") == Price(0, 2)
    assert prices.of("openai/NAME-mini", "https://example.org/v1") is None


def test_an_anthropic_server_is_the_same_with_its_v1(write):
    write("prices.toml", "[[price]]\nmodel = 'anthropic/x'\ninput = 1\noutput = 2\nserver = 'https://example.org/v1/'")
    assert read_price_list().of("anthropic/x", "https://example.org") == Price(1, 2)


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("model = 'openai/x'\ninput = -1\noutput = 1", "greater than or equal to 0"),
        ("model = 'openai/x'\ninput = nan\noutput = 1", "finite"),
        ("model = 'openai/x'\ninput = true\noutput = 1", "valid number"),
        ("model = 'openai/x'\ninput = 1", "'output' is missing"),
        ("model = 'gpt'\ninput = 1\noutput = 1", "must start with openai/"),
        ("model = 'openai/x'\ninput = 1\noutput = 1\n[[price]]\nmodel = 'openai/x'\ninput = 2\noutput = 2", "twice"),
    ],
)
def test_a_doubtful_price_is_refused(write, entry, said):
    write("prices.toml", f"[[price]]\n{entry}")
    with pytest.raises(UserError, match=said):
        read_price_list()
