"""E-mail addresses and Prolific, Connect and MTurk ids, which a published report must not hold."""

import re

# Bounded, or a long word would take quadratic time. An address has at most 64 characters before its @.
ADDRESS = r"[\w.+%-]{1,128}+(?:'[\w.+%-]{1,128}+){0,4}+@[\w.-]+"
PLATFORM_ID = r"[0-9a-f]{24}|[0-9A-F]{32}|A(?=[A-Z]*\d)[0-9A-Z]{9,20}"
LOWERED_MTURK_ID = r"a(?=(?:[a-z]*\d){2})[0-9a-z]{11,13}"  # as notes spell a column's name

NAME = re.compile(rf"{ADDRESS}|^(?:{PLATFORM_ID})$")
IN_TEXT = re.compile(rf"{ADDRESS}|(?<![^\W_])(?:{PLATFORM_ID}|{LOWERED_MTURK_ID})(?![^\W_])")
