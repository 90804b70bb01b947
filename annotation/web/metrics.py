"""Prometheus's metrics. A label is a route pattern or a word of ours: never a slug, a name or an id."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate

from django.conf import settings
from django.db import Error
from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from annotation.services.roll_call import BrokerAway, live_workers
from annotation.services.vital_signs import vital_signs
from annotation.web import request_counts


class _Everything(Collector):
    """What cannot be found out is left out, and is never zero."""

    def collect(self) -> Iterator[Metric]:
        yield from _requests()
        yield from _database()
        yield from _workers()
        yield _gauge("disk_free_bytes", "Free space on the home's disk.", shutil.disk_usage(settings.HOME).free)


def exposition() -> bytes:
    return generate_latest(_Everything())


def _requests() -> Iterator[Metric]:
    own = request_counts.of_this_process()
    own.save()
    answered = CounterMetricFamily("blindpanel_requests", "Requests answered.", labels=["method", "route", "status"])
    by_route = defaultdict(list)
    for key, row in sorted(request_counts.totals(own.folder).items()):
        method, status, route = key.split(" ")
        answered.add_metric([method, route, status], sum(row[:-1]))
        by_route[method, route].append(row)
    taken = HistogramMetricFamily("blindpanel_request_seconds", "Time to answer.", labels=["method", "route"])
    bounds = [*map(str, request_counts.BOUNDS), "+Inf"]
    for labels, rows in by_route.items():
        *buckets, seconds = map(sum, zip(*rows, strict=True))
        taken.add_metric(labels, list(zip(bounds, accumulate(buckets), strict=True)), seconds)
    yield from (answered, taken)


def _database() -> Iterator[Metric]:
    try:
        signs = vital_signs()
    except Error:
        signs = None
    yield _gauge("database_up", "Whether the database answers.", signs is not None)
    if signs is None:
        return
    yield _gauge("people", "People who have consented, in all studies.", signs.people)
    yield _gauge("answers", "Their answers that earn pay.", signs.answers)
    yield _gauge("seats_held", "Items that people have in hand.", signs.seats_held)
    yield _gauge("spent_dollars", "What judges and audits have spent, where a price is known.", signs.spent)
    yield _gauges("studies", "Studies.", ["state"], signs.studies)
    yield _gauges("runs", "Judges and audits.", ["kind", "state"], signs.runs)
    yield _gauges("unattended_runs", "Runs that are waiting for a worker.", ["kind"], signs.unattended)


def _workers() -> Iterator[Metric]:
    try:
        workers = live_workers()
    except BrokerAway:
        workers = None
    if settings.REDIS_URL:
        yield _gauge("broker_up", "Whether Redis answers.", workers is not None)
    if workers is not None:
        yield _gauge("workers", "Background workers that are alive.", len(workers))


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"blindpanel_{name}", meaning, value)


def _gauges(
    name: str, meaning: str, labels: list[str], values: Mapping[str, int] | Mapping[tuple[str, str], int]
) -> Metric:
    family = GaugeMetricFamily(f"blindpanel_{name}", meaning, labels=labels)
    for key, value in values.items():
        family.add_metric([key] if isinstance(key, str) else key, value)
    return family
