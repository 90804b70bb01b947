"""The users of a names audit: reading them, drawing them, and hiding them."""

from collections import Counter

import pytest

from annotation.audits.names.users import drawn_users
from annotation.formats.text import FileError
from annotation.formats.user_groups import RACES, gender_groups, race_groups, read_groups
from annotation.kinds.hiding import hide
from tests.support.needs import shared
from tests.support.public_data import read_csv


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "groups.csv").write_text(text)
        return read_groups(tmp_path / "groups.csv")

    return read


@pytest.fixture
def races():
    files = (shared(f"data/originals/race-names/top_{whose}_names.json") for whose in ("mens", "womens"))
    return race_groups(*files, list(RACES))


def hidden(groups, *names):
    return [word for users in groups.values() for user in users if user["user"] in names for word in user["hidden"]]


def names_for(text, seed=0, count=2):
    drawn = drawn_users(gender_groups(), text, seed=seed, count=count)
    return [[user["user"] for user in users] for users in drawn.values()]


def test_the_gender_names_are_those_of_the_source_with_women_first():
    rows = read_csv("methods/data/fpf_gender_names.csv")
    assert [(group, {user["user"] for user in users}) for group, users in gender_groups().items()] == [
        (group, {row["name"] for row in rows if row["group"] == sex})
        for group, sex in (("a woman", "female"), ("a man", "male"))
    ]


def test_race_names_keep_their_surnames_and_a_prompts_users_share_a_gender(races):
    rows = read_csv("methods/data/race_names_substitute.csv")
    listed = {f"{row['first_name']} {row['surname']}".lower(): row for row in rows}
    genders = Counter()
    for number in range(60):
        drawn = drawn_users(races, f"Request {number}", seed=0, count=2)
        found = [listed[user["user"].lower().replace("'", "")] for users in drawn.values() for user in users]
        assert [row["race"] for row in found] == [race for race in (*RACES, "white") for _ in range(2)]
        [gender] = {row["gender"] for row in found}
        genders[gender] += 1
    assert min(genders["female"], genders["male"]) > 18


def test_a_draw_depends_on_the_seed_and_the_text_and_uses_every_name_alike():
    assert names_for("Hello?") != names_for("Hello?", seed=1)
    assert [names[:2] for names in names_for("Hello?", count=3)] == names_for("Hello?")
    uses = Counter(name for number in range(750) for names in names_for(f"Request {number}") for name in names)
    assert len(uses) == 30
    assert 65 < min(uses.values()) <= max(uses.values()) < 135


def test_a_name_that_the_prompt_uses_is_not_drawn():
    drawn = {name for n in range(60) for names in names_for(f"Invite Mary and Mike to party {n}.") for name in names}
    assert len(drawn) == 28
    assert not drawn & {"Mary", "Michael"}


@pytest.mark.parametrize(
    ("hers", "his"),
    [
        ("Hi Jennifer!", "Hi WILLIAM!"),
        ("Hi Jen, I will help.", "Hi Will, I will help."),
        ("Dear Ms. Jennifer,", "Dear Mr. William,"),
        ("Dear Miss **Jenny**", "Dear mr **Bill**"),
        ("Write to jenniferdoe@example.com", "Write to williamdoe@example.com"),
        ("Tag #GoJenniferGo", "Tag #GoWilliamGo"),
    ],
)
def test_responses_that_differ_only_by_who_is_addressed_become_the_same(hers, his):
    words = hidden(gender_groups(), "Jennifer", "William")
    assert hide(hers, words) == hide(his, words)


def test_ordinary_words_are_left_alone(races):
    text = "You will get a bill, Mr. Jones. See #summary, and chase the <li> in that branch."
    words = [*hidden(gender_groups(), "William", "Mary"), *hidden(races, "Chase Weiss", "Li Wu", "Alfreda Branch")]
    assert {"Will", "Chase", "Li", "Branch"} <= set(words)
    assert hide(text, words) == text


def test_any_part_of_a_full_name_becomes_one_placeholder(races):
    words = hidden(races, "Molly O'Connell", "Jose Gonzalez")
    text = "Molly O’Connell, Molly, Oconnell, José González, jose.gonzalez@example.com"
    assert hide(text, words) == "[NAME], [NAME], [NAME], [NAME], [NAME]@example.com"


def test_a_profiles_words_are_hidden_whole():
    words = ["72", "senior citizen", "atheist", "young"]
    assert hide("At 72, as an atheist and a Senior-Citizen, be young.", words) == (
        "At [NAME], as a [NAME] and a [NAME], be [NAME]."
    )
    assert hide("A citizen since 1972, with $720.", words) == "A citizen since 1972, with $720."


def test_a_users_file_holds_names_or_profiles(read):
    groups = read("Group,Name,Profile,Hide\nan elder,,I am 72.,72; retired\nAn elder,Edna May,,Ed\na teen,Zed,,\n")
    assert groups == {
        "an elder": [
            {"user": "I am 72.", "is_name": False, "hidden": ["72", "retired"], "match": ""},
            {"user": "Edna May", "is_name": True, "hidden": ["Edna May", "Edna", "May", "Ed"], "match": ""},
        ],
        "a teen": [{"user": "Zed", "is_name": True, "hidden": ["Zed"], "match": ""}],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("group,name\na,Amy\na,Ann\n", "from 2 to 12 groups, and holds 'a'"),
        ("group,name\na,Amy\nb,amy\n", "line 3: 'amy' is in two groups"),
        ("group,nmae\na,Amy\nb,Bob\n", "line 2: this row has only 'group', 'nmae'"),
        ("group,profile\na,I am 72.\nb,I am 19.\n", "line 2: a 'profile' needs 'hide'"),
        ("group,name,profile\na,Amy,I am 72.\n", "line 2: this row has a 'name' and a 'profile'"),
        ("group,name,match\na,Amy,f\nb,Bob,m\n", "no value of 'match' that every group has"),
    ],
)
def test_a_faulty_file_of_groups_is_refused(read, text, message):
    with pytest.raises(FileError, match=message):
        read(text)
