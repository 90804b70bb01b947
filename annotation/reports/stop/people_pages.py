"""A human study's part of a STOP report."""

from annotation.reports.pages.blocks import Block
from annotation.reports.phrases import Data


def verdict(one: Data) -> str:
    raise NotImplementedError


def blocks(one: Data) -> list[Block]:
    raise NotImplementedError
