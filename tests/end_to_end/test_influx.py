import json
import socket
import urllib.error

import numpy as np
import pytest

from test_gateways import START_S, sample_of
from wire import Consumer

QUICK = "defaults: {window: 2, period: 1s, wait: 1s}\n"


def scans(host, seconds, value, series="pump{},line=1"):
    key = f",host={host}" if host else ""
    return "".join(f"{series.format(key)} amps={value + second} {START_S + second}\n" for second in seconds)


def write(daemon, *bodies):
    for body in bodies:
        assert daemon.post("/write?db=s&precision=s", body) == (204, "")


def assert_rows(daemon, expected):
    rows = len(next(iter(expected.values())))
    Consumer(daemon, "s", from_row=0).read_to(rows)
    np.testing.assert_equal({tag: list(values) for tag, values in sample_of(daemon, "s").items()}, expected)


@pytest.mark.parametrize("joined", [False, True])
def test_a_new_container_goes_on_with_the_same_tags(serve, joined):
    daemon, bodies = serve(QUICK), [scans("1f3a", [0, 1], 10), scans("9c.plant.example", [2, 3], 20)]
    write(daemon, *(["".join(bodies)] if joined else bodies))
    assert_rows(daemon, {"pump,line=1.amps": [10, 11, 22, 23]})


@pytest.mark.parametrize("tags", ["['pump,host=old,line=1.amps']", "'*,host=old,*'"])
def test_a_stream_that_knows_its_tags_with_a_host_keeps_them_when_the_host_changes(serve, tags):
    daemon = serve(QUICK + f"streams: {{s: {{tags: {tags}}}}}")
    write(daemon, scans("old", [0, 1], 10))
    Consumer(daemon, "s", from_row=0).read_to(2)
    daemon.restart()
    write(daemon, scans("new", [2, 3], 20))
    assert_rows(daemon, {"pump,host=old,line=1.amps": [10, 11, 22, 23]})


def test_two_hosts_at_the_same_times_have_their_own_tags_even_after_a_restart(serve):
    daemon = serve(QUICK)
    write(daemon, scans("a", [0, 1], 10) + scans("b", [0, 1], 20))
    Consumer(daemon, "s", from_row=0).read_to(2)
    daemon.restart()
    write(daemon, scans("b", [2, 3], 20) + scans("a", [2, 3], 10))
    assert_rows(daemon, {"pump,line=1.amps": [10, 11, 12, 13], "pump,host=b,line=1.amps": [20, 21, 22, 23]})


def test_a_host_that_only_seemed_to_be_the_successor_gives_the_tag_back(serve):
    daemon = serve("defaults: {window: 4, period: 1s, wait: 1s}")
    write(daemon, scans("a", [0], 10), scans("b", [1], 20), scans("a", [1, 2], 10), scans("b", [2, 3], 20),
          scans("a", [3], 10))
    Consumer(daemon, "s", from_row=0).read_to(4)
    sample = sample_of(daemon, "s")
    assert list(sample["pump,line=1.amps"]) == [10, 11, 12, 13]
    assert list(sample["pump,host=b,line=1.amps"][2:]) == [22, 23]


def test_hosts_that_take_turns_are_told_apart_in_the_second_round(serve):
    daemon = serve()
    write(daemon, *(scans(host, [second], 0) for second, host in enumerate("abcabcabc")))
    assert daemon.status("s")["tags"] == 3


def test_a_grade_is_part_of_the_name_and_a_quality_code_is_not(serve):
    daemon = serve(QUICK)
    qualities = ["192i", "0i", '"Bad (0x18)"', '"Good (0xC0)"']
    write(daemon, "".join(f"m,quality=A v=1.5 {START_S + row}\nn v={row},quality={quality} {START_S + row}\n"
                          for row, quality in enumerate(qualities)))
    assert_rows(daemon, {"m,quality=A.v": [1.5] * 4, "n.v": [0, np.nan, np.nan, 3]})


def test_influxdb_3_clients_may_name_the_precision_or_leave_it_out(serve):
    daemon = serve(QUICK)
    for row, (query, unit) in enumerate([("", 1), ("&precision=auto", 10**3), ("&precision=microsecond", 10**6),
                                         ("&precision=second&no_sync=true", 1)]):
        assert daemon.post(f"/api/v3/write_lp?db=s{query}", f"m v={row} {(START_S + row) * unit}")[0] == 204
    assert daemon.post("/api/v3/write_lp?db=s&accept_partial=false", f"m v=9 {START_S + 3}\nm v=")[0] == 400
    assert_rows(daemon, {"m.v": [0, 1, 2, 3]})
    assert list(Consumer(daemon, "s", from_row=0).read_to(4).times()) == [(START_S + row) * 10**9 for row in range(4)]


def test_the_machines_own_name_is_let_in_on_loopback(serve):
    daemon, name = serve(), socket.gethostname()
    for host in (name, f"{name.upper()}:7403", "localhost."):
        assert daemon.post("/write?db=s", "m v=1", Host=host)[0] == 204
    assert daemon.post("/write?db=s", "m v=1", Host=f"{name}.page.example")[0] == 403


def test_probes_need_no_token_and_telegraf_keeps_its_batch_until_it_has_the_right(serve, tmp_path):
    secret = "0123456789abcdef0123"
    (tmp_path / "token").write_text(secret)
    (tmp_path / "token").chmod(0o600)
    daemon = serve("tokens: {t: {file: ../token, ingest: other}}")
    assert json.loads(daemon.get("/health"))["status"] == "pass"
    assert json.loads(daemon.get("/ready"))["status"] == "ready"
    with pytest.raises(urllib.error.HTTPError):
        daemon.get("/metrics")
    telegraf = {"User_Agent": "Telegraf/1.30.0 Go/1.22", "Authorization": f"Token {secret}"}
    status, text = daemon.post("/write?db=s", "m v=1", **telegraf)
    assert status == 503 and "no right" in text
    assert daemon.post("/api/v2/write?bucket=s", "m v=1", **telegraf)[0] == 403
    daemon.reload("tokens: {t: {file: ../token, ingest: s}}")
    assert daemon.post("/write?db=s", "m v=1", **telegraf)[0] == 204


def test_a_stream_that_there_is_no_room_for_yet_may_be_tried_again(serve):
    daemon = serve("memory_budget: 16MiB\ndefaults: {tags: [%s]}" % ", ".join(f"m.v{tag}" for tag in range(100)))
    answers = (daemon.post(f"/write?db=s{number}", "m v0=1") for number in range(100))
    status, text = next(answer for answer in answers if answer[0] != 204)
    assert status == 503 and "memory" in text
