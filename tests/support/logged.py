"""What a server would log, caught in the test's own process."""

import io
import json
import logging
from contextlib import contextmanager

from annotation import logs


class Log(io.StringIO):
    @property
    def lines(self):
        return [json.loads(line) for line in self.getvalue().splitlines()]


@contextmanager
def logged(*names, level=logging.INFO, stream=None, as_json=True):
    handler = logs.Forgiving(Log() if stream is None else stream)
    handler.setFormatter(logs.Lines(as_json=as_json))
    before = {one: (one.handlers, one.level, one.propagate) for one in map(logging.getLogger, names)}
    for logger in before:
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(level)
    try:
        yield handler.stream
    finally:
        for logger, (handlers, old_level, propagate) in before.items():
            logger.handlers, logger.propagate = handlers, propagate
            logger.setLevel(old_level)
