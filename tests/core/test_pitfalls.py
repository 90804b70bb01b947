"""Every row of the design's table of pitfalls has its tests. The table is read where it lies."""

import re

import polars as pl
import pytest

from annotation.api import UserError, agree, render
from annotation.formats.columns import Columns
from annotation.formats.ratings_file import read_ratings
from annotation.reports.elsewhere import report_on
from annotation.reports.options import Options
from tests.support.needs import ROOT, shared
from tests.support.reports import simulated

# In the table's order: a word that marks the row, and the names of its tests, less "test_".
ROWS = {
    "shuffled": ["three_raters_who_always_choose_the_same_response_give_alpha_1"],
    "headers": [
        "nothing_hidden_reaches_a_rater_or_a_judge",
        "the_page_is_the_same_whichever_response_is_really_a",
        "no_later_sentence_is_sent_early_and_earlier_ones_stay",
        "a_hidden_check_is_served_exactly_as_an_item_is",
    ],
    "earlier": ["the_first_answer_to_a_step_stands", "a_step_out_of_turn_is_refused"],
    "resend": [
        "resending_after_a_lost_reply_gives_one_rating",
        "a_double_click_and_two_tabs_give_one_rating",
        "a_double_click_and_the_back_button_change_nothing",
        "an_answer_whose_commit_fails_is_not_acknowledged_and_can_be_resent",
    ],
    "Click": ["clicking_5_then_4_stores_only_4_with_scripts_or_without"],
    "Twenty": ["twenty_raters_at_once_for_three_seats_give_exactly_three_ratings"],
    "everything": ["a_second_rater_gets_each_item_once_after_the_first_finishes_everything"],
    "expiry": [
        "an_expired_seat_is_offered_again_and_the_late_answer_is_kept_apart",
        "an_answer_after_expiry_counts_while_nobody_has_taken_the_seat",
    ],
    "cap": [
        "held_seats_a_full_study_and_ones_own_cap_get_three_different_messages",
        "a_rater_who_runs_into_held_seats_is_paid_and_may_look_again",
        "each_outcome_on_prolific_has_its_own_code_and_sees_no_other",
    ],
    "restart": ["a_progression_resumes_at_the_same_step_after_the_server_is_killed"],
    "redirect": ["the_link_gives_the_code_again_after_a_lost_redirect_even_if_a_seat_opens"],
    "wrong": ["the_same_wrong_check_answer_three_times_is_one_failure"],
    "MB": ["importing_30_mb_while_ten_people_rate_loses_nothing"],
    "Broken": ["broken_json_on_line_3_leaves_nothing"],
    "Export": ["exported_items_launch_as_the_same_items"],
    "KB": [
        "no_list_or_progress_page_loads_a_large_item",
        "lists_take_as_many_queries_when_they_are_long_and_load_no_item_body",
    ],
    "filter": ["an_export_needs_no_worker_and_says_what_it_left_out", "downloads_say_what_a_filter_leaves_out"],
    "proxy": [
        "the_whole_job_works_through_the_proxy_and_outlives_a_web_server",
        "one_setting_makes_forms_work_behind_a_proxy_that_strips_the_prefix_and_sets_no_header",
        "no_row_holds_the_public_address_or_its_prefix",
    ],
    "Votes": ["a_tied_vote_is_stated_and_left_out_in_any_order", "ties_and_medians_are_the_same_in_any_order"],
    "refusal": ["each_failure_has_its_status_and_stays_out_of_agreement"],
    "zero-width": ["a_plain_verdict_is_read", "anything_else_is_unparseable_and_never_a_guess"],
    "first": [
        "a_judge_that_always_says_a_shows_full_position_bias",
        "a_judge_that_always_picks_the_first_option_has_no_preference_and_full_bias",
    ],
    "Prolific": ["prolific_answers_404_then_429_then_200"],
    "tokens": ["spellings_of_one_letter_are_summed"],
    "%s": ["item_text_reaches_the_judge_unchanged_and_cannot_close_its_quotation"],
    "again": ["the_same_model_on_another_server_needs_a_name_and_is_really_called"],
    "breaks": [
        "a_rater_sees_every_word_and_line_and_the_page_fetches_nothing_else",
        "item_text_reaches_the_judge_unchanged_and_cannot_close_its_quotation",
    ],
    "Hold": ["holding_keys_down_during_a_progression_gives_one_rating"],
    "browser": ["one_browser_inherits_no_progress_or_code"],
    "scale": ["zero_on_a_scale_is_a_counted_label"],
    "U+2028": ["exported_items_launch_as_the_same_items", "any_text_is_read_unchanged"],
    "Metadata": ["metadata_named_like_a_column_gets_its_own", "agree_on_each_export_equals_the_report"],
    "blank": ["blank_labels_are_counted_apart_and_only_a_true_repeat_is_refused"],
    "Ordinal": [
        "words_are_ordered_by_meaning_and_an_unknown_order_is_asked_for",
        "a_scale_is_ordered_as_the_study_lists_it_and_not_alphabetically",
    ],
    "some": [
        "a_judge_that_rated_some_items_is_scored_as_if_there_were_no_others",
        "failures_are_counted_and_only_items_that_the_judge_rated_are_compared",
    ],
}


def test_every_row_has_an_entry():
    rows = re.findall(r"^\| (.+?) \|", shared("design/pitfalls.md").read_text(encoding="utf-8"), re.MULTILINE)[2:]
    assert len(rows) == len(ROWS)
    assert [row for row, word in zip(rows, ROWS, strict=True) if word not in row or not ROWS[word]] == []


def test_every_test_that_an_entry_names_is_there_and_is_not_skipped():
    sources = [path.read_text(encoding="utf-8") for path in ROOT.glob("tests/*/test_*.py")]
    blocks = [block for source in sources for block in source.split("\n\n\n") if "mark.skip" not in block]
    there = {name for block in blocks for name in re.findall(r"^def test_(\w+)", block, re.MULTILINE)}
    assert [name for names in ROWS.values() for name in names if name not in there] == []


def test_blank_labels_are_counted_apart_and_only_a_true_repeat_is_refused(tmp_path):
    def report(*rows):
        (tmp_path / "r.csv").write_text("\n".join(["item,rater,step,order,label", *rows]))
        return report_on(read_ratings([tmp_path / "r.csv"], Columns()), Options())

    rows = ["1,ann,1,ab,a", "1,ann,2,ab,b", "1,bob,1,ba,a", "1,bob,2,ba,b", "2,ann,1,ab,b", "2,ann,1,ba,b"]
    whole, gappy = report(*rows), report(*rows, "1,cy,1,ab,", "2,bob,1,ab, ")
    assert (gappy["humans"]["labels"], gappy["humans"]["alpha"]) == (
        whole["humans"]["labels"],
        whole["humans"]["alpha"],
    )
    assert "Left out 2 blank labels" in render(gappy)
    with pytest.raises(UserError, match=r"line 8: 'ann' already rated .* on line 3"):
        report(*rows, "1,ann,2,ab,a")


def test_a_judge_that_rated_some_items_is_scored_as_if_there_were_no_others():
    ratings, judged = simulated(items=80), pl.col("item").str.slice(1).cast(int) < 40
    partly, alone = agree(ratings.filter(judged | (pl.col("kind") == "human"))), agree(ratings.filter(judged))
    ours, theirs = partly["judges"]["j"], alone["judges"]["j"]
    for figure in ("accuracy", "kappa", "macro_f1"):
        assert (ours[figure]["value"], ours[figure]["n"]) == (theirs[figure]["value"], theirs[figure]["n"])
    for figure in ("winning_rate", "advantage_probability"):
        assert ours["alt_test"][figure] == theirs["alt_test"][figure]
    assert ours["accuracy"]["n"] + ours["ties_left_out"] == 40
    assert "has no label for 40 of the 80 pairs that people rated" in render(partly)
