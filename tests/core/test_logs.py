import logging
import sys
from pathlib import Path

import pytest
from gunicorn.http.errors import InvalidHeader

from annotation import logs
from annotation.errors import UserError
from tests.support.logged import logged

SECRET = "".join(["planted", "secret"])  # made as the program runs, as a request's values are


def raised(make):
    try:
        make()
    except Exception as error:
        return error


@pytest.mark.parametrize("as_json", [True, False])
def test_a_librarys_values_are_withheld_and_its_own_words_kept(as_json):
    with logged("gunicorn.error", as_json=as_json) as log:
        logger = logging.getLogger("gunicorn.error")
        logger.error("Error handling request %s %s", "GET", f"/s/x/?PROLIFIC_PID={SECRET}")
        logger.error("Worker (pid:%s) was sent %s!", 12, "SIGKILL")
        logger.error("Task %(name)s failed: %(exc)s", {"name": SECRET, "exc": KeyError(SECRET)})
        logger.error(f"Invalid request from ip=10.1.2.3: {SECRET}")
        logger.error(f"{SECRET} is odd")
        logger.error("Socket error processing request.")
        logger.error(ValueError(SECRET))
        logger.error("Too few: %s %s", SECRET)
    said = log.getvalue()
    assert SECRET not in said and "10.1.2.3" not in said and len(said.splitlines()) == 8
    for words in ("(pid:12) was sent SIGKILL", "failed: KeyError", "Invalid request", "Socket error", "test_logs.py:"):
        assert words in said


def test_a_withheld_message_names_the_error_that_was_being_handled():
    with logged("gunicorn.error") as log:
        try:
            raise InvalidHeader(SECRET)
        except InvalidHeader as error:
            logging.getLogger("gunicorn.error").warning(f"Invalid request from ip=10.1.2.3: {error}")
    assert log.lines[0]["message"] == "Invalid request: gunicorn.http.errors.InvalidHeader: [withheld]"


def test_a_traceback_has_every_place_and_cause_but_no_value():
    def outer():
        try:
            int(SECRET)
        except ValueError as error:
            raise RuntimeError("Written in the source.") from error

    errors = [outer, lambda: Path(f"/no/such/{SECRET}").read_text(), lambda: {}[SECRET], lambda: None.upper]
    with logged("annotation") as log:
        for make in errors:
            logging.getLogger("annotation").error("It failed.", exc_info=raised(make))
        logging.getLogger("annotation").error("It failed.", exc_info=UserError(f"No rater is {SECRET}."))
    assert SECRET not in log.getvalue()
    assert [line["error"] for line in log.lines] == [
        "RuntimeError: Written in the source.",
        "FileNotFoundError: No such file or directory",
        "KeyError: [withheld]",
        "AttributeError: 'NoneType' object has no attribute 'upper'",
        "annotation.errors.UserError: [withheld]",
    ]
    assert "int(SECRET)\nValueError: [withheld]\nThat led to:" in log.lines[0]["traceback"]


def test_keys_and_passwords_go_even_from_our_own_words(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"sk-{SECRET}")
    monkeypatch.setenv("REDIS_URL", "redis://:long%20password@127.0.0.1:1/0")
    with logged("annotation") as log:
        logging.getLogger("annotation").info("%s, %s, %s", f"sk-{SECRET}", "long password", "redis://u:p@w@host/0")
    assert log.lines[0]["message"] == "[withheld], [withheld], redis://[withheld]@host/0"


def test_text_cannot_drive_a_terminal():
    with logged("annotation", as_json=False) as log:
        logging.getLogger("annotation").warning("A judge has paused. %s", UserError("No model \x1b[2J."))
    assert log.getvalue().endswith(" WARNING A judge has paused. No model \\x1b[2J.\n")


@pytest.mark.parametrize(
    ("service", "terminal", "chosen", "as_json"),
    [(True, False, "", True), (True, True, "", False), (False, False, "", False), (True, False, "Text", False)],
)
def test_only_a_service_with_no_terminal_logs_json_unasked(monkeypatch, service, terminal, chosen, as_json):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setenv("BLINDPANEL_LOG_FORMAT", chosen)
    assert logs.configuration(service=service)["formatters"]["lines"]["as_json"] is as_json


def test_libraries_stay_quiet_at_any_level_and_a_wrong_one_is_refused(monkeypatch):
    monkeypatch.setenv("BLINDPANEL_LOG_LEVEL", "debug")
    levels = {name: one["level"] for name, one in logs.configuration(service=True)["loggers"].items()}
    assert (levels["annotation.requests"], levels["django"], levels["celery"]) == ("DEBUG", "ERROR", "WARNING")
    monkeypatch.setenv("BLINDPANEL_LOG_LEVEL", "loud")
    with pytest.raises(UserError, match="BLINDPANEL_LOG_LEVEL must be one of debug, info"):
        logs.configuration()
