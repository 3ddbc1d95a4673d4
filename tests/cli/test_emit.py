import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support.callers import event
from tests.support.servers import ADMIN_KEY, environment, eventually

PAIR = [event(1.5, agent_id="café"), event("0.25")]


def lines(*events):
    return "".join(f"{one if isinstance(one, str) else json.dumps(one)}\n" for one in events)


def total(cli):
    found = json.loads(cli("report", "--json").stdout)["total"]
    return found["cost_usd"], found["events"]


def start_emit(server, org, **streams):
    command = [sys.executable, "-m", "spendbook", "emit", "--org", org]
    env = environment(url=server.url, key=ADMIN_KEY) | {"TERM": "xterm"}
    return subprocess.Popen(command, env=env, stdin=subprocess.PIPE, **streams)


@pytest.mark.parametrize(
    "content",
    [
        lines(*PAIR).encode(),
        lines(*PAIR).strip().replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        lines(*PAIR).encode("utf-16"),
        json.dumps(PAIR, ensure_ascii=False).encode(),
        json.dumps(PAIR, indent=2).encode(),
        json.dumps({"events": PAIR}).encode(),
        json.dumps({"op": "emit", "events": PAIR}, indent=2).encode(),
    ],
    ids=["lines", "windows", "utf-16", "array", "indented", "wrapped", "request"],
)
def test_every_form_of_a_file_gives_the_same_spend(cli, tmp_path, content):
    (tmp_path / "events").write_bytes(content)
    done = cli("emit", "events")
    assert (done.exit_code, done.stderr) == (0, "")
    assert done.stdout == "Accepted 2 events; 0 duplicates, 0 rejected.\n"
    assert total(cli) == ("1.75", 2)
    assert "café" in cli("query").stdout


def test_one_indented_object_is_one_event(cli):
    cli("emit", input=json.dumps(event(2), indent=2))
    assert total(cli) == ("2.00", 1)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"trace_id": "cut', "not valid JSON"),
        ("12", "must be a JSON object"),
        (event(-1), "cost_usd_estimated"),
        (event(float("nan")), "cost_usd_estimated"),
        (event(costt=1), "did you mean"),
        (event(1, agent_id="\ud800"), "agent_id"),
        (event(1, metadata={"text": "x" * 5_000_000}), "larger than"),
        ('{"metadata":' * 5000 + "1" + "}" * 5000, "nested too deeply"),
    ],
    ids=["cut", "number", "negative", "nan", "misspelt", "surrogate", "huge", "deep"],
)
def test_bad_lines_are_named_and_good_ones_kept(cli, bad, cause):
    done = cli("emit", input=lines(bad, event(1), "", bad, event(2)))
    assert done.exit_code == 1
    problems = done.stderr.splitlines()
    assert [problem.split(":")[0] for problem in problems] == ["line 1", "line 4"]
    assert cause in problems[0]
    assert total(cli) == ("3.00", 2)


def test_problems_come_in_line_order_whoever_finds_them(cli):
    done = cli("emit", input=lines(event(-1), "{cut", "12", event(-2), event(1), "{cut"))
    places = [problem.split(":")[0] for problem in done.stderr.splitlines()]
    assert places == ["line 1", "line 2", "line 3", "line 4", "line 6"]
    assert done.stdout == "Accepted 1 event; 0 duplicates, 5 rejected.\n"


def test_bytes_that_are_not_text_spoil_only_their_line(cli):
    latin = json.dumps(PAIR[0], ensure_ascii=False).encode("latin-1")
    done = cli("emit", input=lines(event(1)).encode() + latin)
    assert done.stderr == "line 2: not UTF-8 text; save the file as UTF-8\n"
    assert total(cli) == ("1.00", 1)


def test_a_document_names_its_bad_event_or_its_broken_line(cli):
    assert cli("emit", input='\n[\n\n{"a": 1,,}\n]').stderr.startswith("line 4: not valid JSON")
    done = cli("emit", input=json.dumps([event(1), event(-1)], indent=2))
    assert done.stderr.startswith("event 2: cost_usd_estimated")


def test_events_without_span_ids_count_once_though_the_file_is_mended_and_grows(cli):
    same, mended = event(1, span_id=None), event(10, span_id=None)
    cli("emit", input=lines(same, "{broken", same))
    assert total(cli) == ("2.00", 2)
    again = cli("emit", input=lines(same, "{broken", same))
    assert again.stdout == "Accepted 0 events; 2 duplicates, 1 rejected.\n"
    assert "known by its content" in again.stderr
    cli("emit", input=lines(same, mended, same, same))
    assert total(cli) == ("13.00", 4)


def test_a_number_keeps_digits_that_a_double_would_lose(cli):
    exact = "123456789.123456789"
    cli("emit", input=lines(event("COST", metadata={"p": 0.5})).replace('"COST"', exact))
    assert total(cli) == (exact, 1)
    assert json.loads(cli("query", "--json").stdout)["events"][0]["metadata"] == {"p": 0.5}


@pytest.mark.parametrize(("count", "padding"), [(5001, 0), (300, 30_000)], ids=["many", "large"])
def test_more_than_one_request_can_hold_is_sent_in_batches(cli, count, padding):
    events = [event(1, metadata={"text": '"' * (padding // 2)}) for _ in range(count)]
    assert cli("emit", input=json.dumps(events)).exit_code == 0
    assert total(cli) == (f"{count}.00", count)


def test_a_line_is_recorded_while_its_pipe_is_still_open(cli, server, org):
    with start_emit(server, org, stdout=subprocess.PIPE) as process:
        process.stdin.write(lines(event(1)).encode())
        process.stdin.flush()
        eventually(lambda: total(cli) == ("1.00", 1))
        output, _ = process.communicate(lines(event(2)).encode(), 60)
    assert output.startswith(b"Accepted 2 events")


def test_a_terminal_sees_progress(server, org):
    screen, terminal = pty.openpty()
    with start_emit(server, org, stderr=terminal) as process:
        os.close(terminal)
        process.stdin.write(lines(event(1)).encode())
        process.stdin.close()
        shown = b""
        with suppress(OSError):  # How Linux says that the other end is closed.
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    assert b" accepted" in shown


def test_a_missing_file_is_one_line(cli):
    done = cli("emit", "absent.jsonl")
    assert (done.exit_code, done.stderr) == (1, "error: absent.jsonl: No such file or directory\n")
