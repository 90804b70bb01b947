from concurrent.futures import ThreadPoolExecutor

from annotation.web.request_counts import BOUNDS, Counts, totals

KEY = "GET 200 /s/<slug:slug>/"


def counted(folder):
    return {key: sum(row[:-1]) for key, row in totals(folder).items()}


def test_processes_add_up_and_a_new_one_counts_on_in_a_dead_ones_file(tmp_path):
    first, second = Counts(tmp_path), Counts(tmp_path)
    for counts, seconds in ((first, BOUNDS[0]), (second, 0.006), (second, 60)):
        counts.add(KEY, seconds)
        counts.save()
    first.held[1].release()
    third = Counts(tmp_path)
    third.add("POST 302 /", 0)
    third.add(KEY, 0)
    third.save()
    assert totals(tmp_path)[KEY] == [2, 1, 0, 0, 0, 0, 0, 0, 0, 0, 1, 60.011]
    assert (counted(tmp_path)["POST 302 /"], len(list(tmp_path.glob("*.counts")))) == (1, 2)


def test_no_count_is_lost_among_threads(tmp_path):
    counts = Counts(tmp_path)

    def work(_):
        for _ in range(500):
            counts.add(KEY, 0)
        counts.save()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(16)))
    assert counted(tmp_path) == {KEY: 8000}


def test_counts_that_cannot_be_written_wait_and_a_cut_file_is_read(tmp_path):
    (folder := tmp_path / "metrics").write_text("in the way")
    counts = Counts(folder)
    counts.add(KEY, 0)
    counts.save()
    folder.unlink()
    counts.save()
    with (folder / "0.counts").open("ab") as file:
        file.write(b"GET 500 /half a record")
    assert counted(folder) == {KEY: 1}
