"""Raters have processes of their own, which neither a researcher nor a silent connection can hold up."""

import os
import signal
import socket
import sys
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.benchmarks.load.browsing import Browser, FormRater
from tests.support.studies import pairs


def with_a_report_built(server):
    children = Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()
    return [int(child) for child in children if "polars" in Path(f"/proc/{child}/maps").read_text()]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has lanes")
def test_raters_go_on_while_the_researchers_process_is_stuck_and_it_is_replaced_when_killed(product):
    product.launch(pairs(30))
    sign_in = urlsplit(product.run("signin").stdout.strip()).path
    with product.serving() as server, ExitStack() as silent:
        rater, researcher = FormRater(server.address, "/s/study/"), Browser(server.address)
        researcher.connection = rater.browser.connection  # as a proxy would share one
        researcher.open(sign_in)
        rater.arrive()
        for _ in range(6):
            assert '"humans"' in researcher.open("/studies/study/report.json")
            rater.cycle()
        [reporting] = with_a_report_built(server)

        os.kill(reporting, signal.SIGSTOP)
        try:
            for _ in range(40):
                silent.enter_context(socket.create_connection(("127.0.0.1", urlsplit(server.address).port)))
            for _ in range(10):
                rater.cycle()
                rater.browser.connection.close()
        finally:
            os.kill(reporting, signal.SIGKILL)
        assert '"humans"' in researcher.open("/studies/study/report.json")
        assert with_a_report_built(server) not in ([], [reporting])
    assert len(product.export()) == 16
