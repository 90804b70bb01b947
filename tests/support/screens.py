"""Screens for tests that need no study."""

from annotation.kinds.screen import Option, Passage, Screen

PAIR = tuple(map(Option, ("1", "2", "neither"), ("Response 1", "Response 2", "Neither is better"), "123", "ABC"))


def pair_screen(request="Help.", first="GOOD", second="Poor"):
    panels = (Passage("Response 1", first), Passage("Response 2", second))
    return Screen("Compare them.", (Passage("Request", request),), panels, "Which is better?", PAIR)
