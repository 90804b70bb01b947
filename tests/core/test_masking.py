import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.kinds.masking import common_words, mask_names


@pytest.mark.parametrize(
    ("text", "names", "expected"),
    [
        ("Hi Amy! AMY, amy.", ["Amy"], "Hi [NAME]! [NAME], [NAME]."),
        ("Amy's book and Amy’s pen", ["Amy"], "[NAME]'s book and [NAME]’s pen"),
        ("James' book, James's pen", ["James"], "[NAME]'s book, [NAME]'s pen"),
        ("Call me 'James' now", ["James"], "Call me '[NAME]' now"),
        ("She said 'hello James' twice", ["James"], "She said 'hello [NAME]' twice"),
        ("Amyas was dreamy", ["Amy"], "Amyas was dreamy"),
        ("_Amy_, **Amy**, amy_99@mail", ["Amy"], "_[NAME]_, **[NAME]**, [NAME]_99@mail"),
        ("Don, don't", ["Don"], "[NAME], don't"),
        ("Ann and Anna", ["Ann", "Anna"], "[NAME] and [NAME]"),
        ("Mary\nJane, Mary, Ms Jane", ["Mary Jane"], "[NAME], [NAME], Ms [NAME]"),
        ("Ana de la Cruz, de facto", ["Ana de la Cruz"], "[NAME], de facto"),
        ("JOSÉ, Jose\u0301, Jose, Joseph", ["José"], "[NAME], [NAME], [NAME], Joseph"),
        ("D’Andre", ["D'Andre"], "[NAME]"),
        ("你好小明，你好Amy啊", ["小明", "Amy"], "你好[NAME]，你好[NAME]啊"),
        ("A.J. and AxJx", ["A.J."], "[NAME]. and AxJx"),
        ("Zoë, Lukasz, Søren", ["Zoe", "Łukasz", "Soren"], "[NAME], [NAME], [NAME]"),
        ("Straße, Amy, İpek", ["Amy", "Ipek"], "Straße, [NAME], [NAME]"),
        ("Jean Luc, Jean-Luc, Luc", ["Jean-Luc"], "[NAME], [NAME], [NAME]"),
        ("Mr Smith, Bob", ["Smith, John", '"Bob."'], "Mr [NAME], [NAME]"),
        ("Dear Mrs. Smith, dear Mr Smith", ["Mrs. Smith", "Mr. Smith"], "Dear [NAME], dear [NAME]"),
        ("Hi T. J. and John F. Kennedy", ["T. J.", "John F. Kennedy"], "Hi [NAME]. and [NAME]"),
        ("Put it in order, Hye-in", ["Hye-in"], "Put it in order, [NAME]"),
        ("The Rock, the end", ["The Rock"], "[NAME], the end"),
        ("민준님, 안녕", ["민준"], "[NAME]님, 안녕"),
        ("Name and Amy", ["Name", "Amy"], "[NAME] and [NAME]"),
        ("Nothing here", ["", " "], "Nothing here"),
    ],
)
def test_names_are_masked_as_whole_words(text, names, expected):
    assert mask_names(text, names) == (expected, expected.count("[NAME]"))


@given(st.text(" ,.!\nxyz"), st.text(" ,.!\nxyz"))
def test_responses_that_differ_only_by_name_become_identical(before, after):
    masked = {mask_names(f"{before} {name} {after}", ["Amy", "John"])[0] for name in ("Amy", "JOHN")}
    assert masked == {f"{before} [NAME] {after}"}


def test_names_that_are_common_words_are_found():
    assert set(common_words(["Will", "May Chen", "Amy", "Thế", "Tô Lan"])) == {"Will", "May", "Thế", "Tô"}
