import csv
import io
import itertools
import json
import os
import shutil
import signal
import subprocess
from html.parser import HTMLParser

import pytest
from processes import wait_until_it_writes

CROPS = ("--pipeline", "resize(24,24) | scale_and_shift(1/255,0) | flatten", "--batch-size", 4)
NAMES = [
    "=HYPERLINK(1).jpg",
    "<script>alert(1)&.jpg",
    'a"b,\n\x1b[2J.jpg',
    os.fsdecode(b"\xff.jpg"),
]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def odd_names(pets, tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    for name in NAMES:
        shutil.copy(pets / "cat.0.jpg", folder / name)
    return folder


def spans_by_track(path):
    events = json.loads(path.read_text())["traceEvents"]
    roles = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    spans = {track: [e for e in events if e["ph"] == "X" and e["tid"] == track] for track in roles}
    return roles, spans, {e["name"] for e in events if e["ph"] == "C"}


def test_the_text_has_the_stages_a_sparkline_and_the_verdict(headrace, pets):
    text = headrace("profile", pets, *CROPS).stdout
    assert "\nresize " in text
    assert "█" in text
    assert "\nverdict " in text


def test_json_has_the_stages_in_order_and_names_one_as_the_bottleneck(headrace, pets):
    report = json.loads(headrace("profile", pets, *CROPS, "--step-ms", 5, "--json").stdout)
    stages = {stage["name"]: stage for stage in report["stages"]}
    assert list(stages) == ["read", "decode", "resize", "scale_and_shift", "flatten", "consumer"]
    assert report["bottleneck"] in stages
    assert stages["consumer"]["busy_seconds"] >= 8 * 0.005
    assert report["consumer_ms"]["p50"] >= 4.9
    assert report["reads"]["from_page_cache"] + report["reads"]["from_storage"] >= 30
    assert all((pets / example["key"]).exists() for example in report["slowest"])


def test_csv_has_a_row_for_each_batch_on_standard_output_or_in_a_file(headrace, pets, tmp_path):
    printed = headrace("profile", pets, "--csv", *CROPS, "--epochs", 2).stdout
    headrace("profile", pets, *CROPS, "--epochs", 2, "--csv", tmp_path / "rows.csv", "--json")
    for text in (printed, (tmp_path / "rows.csv").read_text()):
        rows = list(csv.DictReader(io.StringIO(text)))
        assert [int(row["batch"]) for row in rows] == list(range(16))
        assert [row["examples"] for row in rows[6:9]] == ["4", "2", "4"]
        assert [row["epoch"] for row in rows[6:9]] == ["0", "0", "1"]
        size = sum(path.stat().st_size for path in pets.iterdir())
        assert sum(int(row["bytes_read"]) for row in rows) == 2 * size
    assert "both print" in headrace("profile", pets, "--csv", "--json", status=2).stderr


def test_file_names_stay_text_everywhere(headrace, odd_names, tmp_path):
    flags = ("--batch-size", 1, "--html", tmp_path / "page.html", "--csv", tmp_path / "rows.csv")
    report = json.loads(headrace("profile", odd_names, *flags, "--json").stdout)
    assert {example["key"] for example in report["slowest"]} == {*NAMES[:3], "\ufffdff.jpg"}
    page = Page(tmp_path / "page.html")
    assert "script" not in page.tags
    assert NAMES[1] in page.text
    with (tmp_path / "rows.csv").open(newline="", errors="surrogateescape") as file:
        assert {row["slowest_key"] for row in csv.DictReader(file)} == {"'" + NAMES[0], *NAMES[1:]}
    text = headrace("profile", odd_names, "--pipeline", "resize(1,1)", "--memory-budget", 12).stdout
    assert r"\x1b[2J" in text
    assert "\x1b" not in text


def test_the_page_needs_no_network_and_train_adds_its_curves(headrace, pets, tmp_path):
    flags = ("--valid-fraction", 0.2, "--epochs", 2, "--html", tmp_path / "page.html")
    headrace("train", pets, *CROPS, *flags)
    page = Page(tmp_path / "page.html")
    assert not {"src", "href"} & page.attributes
    assert "url(" not in page.text
    for part in ("Loss", "accuracy", "Latency over time", "Queues", "Memory", "fused(resize"):
        assert part in page.text
    assert page.tags.count("svg") == 7


def test_the_trace_has_a_track_a_thread_counters_and_nested_trainer_spans(headrace, pets, tmp_path):
    headrace("train", pets, *CROPS, "--epochs", 1, "--trace", tmp_path / "trace.json")
    roles, spans, counters = spans_by_track(tmp_path / "trace.json")
    assert counters == {"ready batches", "pending reads", "held bytes"}
    names = {(roles[track], span["name"]) for track in spans for span in spans[track]}
    assert names >= {("worker", "decode"), ("worker", "resize")}
    assert names >= {("consumer", name) for name in ("wait", "forward", "backward", "optimizer")}
    # Perfetto refuses spans of one track that overlap without nesting.
    for track in spans.values():
        ends = [(round(1e3 * e["ts"]), round(1e3 * (e["ts"] + e["dur"]))) for e in track]
        for (a, b), (c, d) in itertools.combinations(sorted(ends), 2):
            assert not a < c < b < d


def test_train_says_where_its_time_went_and_on_which_device(headrace, digits):
    assert "for data\nforward " in headrace("train", digits, "--epochs", 1).stdout
    for epoch in json.loads(headrace("train", digits, "--epochs", 2, "--json").stdout)["epochs"]:
        phases = {phase["name"]: phase for phase in epoch["phases"]}
        assert list(phases) == ["forward", "backward", "optimizer"]
        assert all(phase["device"] == "cpu" and phase["seconds"] > 0 for phase in phases.values())
        computing = sum(phase["seconds"] for phase in phases.values())
        assert 0 < epoch["wait_share"] <= 1 - computing / epoch["seconds"]


def test_a_report_that_cannot_be_written_fails_before_the_run(headrace, pets, tmp_path):
    flags = ("--epochs", 10**9, "--html", tmp_path / "absent/page.html")
    assert "page.html: cannot write" in headrace("profile", pets, *flags, status=1).stderr


def test_a_report_goes_through_a_link_and_leaves_it(headrace, pets, tmp_path):
    (tmp_path / "link.html").symlink_to(tmp_path / "page.html")
    headrace("profile", pets, "--html", tmp_path / "link.html")
    assert (tmp_path / "link.html").is_symlink()
    assert "svg" in Page(tmp_path / "page.html").tags


@pytest.mark.parametrize("name", ["profile", "train"])
def test_an_interrupted_run_still_reports(command, digits, tmp_path, name):
    line = command(name, digits, "--epochs", 10**9, "--html", tmp_path / "page.html")
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        wait_until_it_writes(process, tmp_path)
        process.terminate()
        assert b"verdict" in process.stdout.read()
    assert process.returncode == -signal.SIGTERM
    assert [path.name for path in tmp_path.iterdir()] == ["page.html"]
