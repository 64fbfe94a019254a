import json
import signal

from certificates import Authority
from harness import eventually, plant
from output_peers import InfluxDb, Listener, WebServer
from output_steps import START_NS, fails_with, influx, mqtt, outputs, reaches, send, state
from wire import names

ODD_NAME = 'Flow, "a"=b +/#\n°C\\'
FAULTY = plant(3000, 8)
FAULTY[2000:2100, 3] += 10 * FAULTY[:, 3].std()


def send_fault(daemon):
    send(daemon, 0, 3000, values=FAULTY, tags=[*names(3), ODD_NAME, *names(8)[4:]])


def test_each_output_gets_the_alarm_with_its_tags_name_as_text(serve, broker, running, tmp_path):
    authority, server, listener = Authority(tmp_path, "ca"), running(InfluxDb(tmp_path)), running(Listener(broker))
    server.query("CREATE DATABASE plant")
    hook = running(WebServer(certificate=authority.issue("hook")))
    (tmp_path / "url").write_text(f"{hook.url}/secret/path?key=a%20b\n")
    (tmp_path / "token").write_text("secret-token\n")
    daemon = serve(outputs(
        out={"type": "webhook", "url_file": tmp_path / "url", "token_file": tmp_path / "token",
             "tls": {"ca": authority.path}},
        broker=mqtt(broker.port, send=["scores", "alarms"], protocol="3.1.1"), history=influx(server)))
    send_fault(daemon)
    fails_with(daemon, "refused")
    assert "secret" not in daemon.log() + daemon.get("/api/v1/streams")
    daemon.restart(signal.SIGKILL)
    hook.start()
    for output in ("out", "broker", "history"):
        reaches(daemon, 3000, output)

    raised, ended = map(json.loads, hook.taken())
    assert (raised["state"], ended["state"], raised["tags"][0]["tag"]) == ("active", "passed", ODD_NAME)
    assert 2000 <= raised["id"] == ended["id"] < 2100
    assert {(r.path, r.headers["Authorization"]) for r in hook.requests} == {
        ("/secret/path?key=a%20b", "Bearer secret-token")}
    assert len({request.headers["Idempotency-Key"] for request in hook.requests}) == 2

    eventually(lambda: any(message["row"] == 2999 for message in listener.messages["mife/s/scores"][:]))
    scores = {message["row"]: message for message in listener.messages["mife/s/scores"][:]}
    assert listener.messages["mife/s/alarms"][0] == raised and listener.messages["mife/s/alarms"][-1] == ended
    assert scores[2050]["score"] > 1 and (scores[2050]["alarm"], scores[2999]["alarm"]) == (1, 0)
    assert not listener.messages["mife/s/vectors"]

    alarm, = server.query("SELECT * FROM mife_alarms")
    assert (alarm["tag"], alarm["text"]) == (ODD_NAME.replace("\n", "\\n"), ended["text"])
    assert (alarm["time"], alarm["active"], alarm["end_row"]) == (START_NS + raised["id"] * 10**9, 0, ended["end_row"])
    assert {point["row"]: point["score"] for point in server.query("SELECT row, score FROM mife WHERE score >= 0")} == {
        row: message["score"] for row, message in scores.items()}


def test_a_webhook_gives_up_only_on_an_alarm_that_is_itself_rejected(serve, running):
    answers = [(401, {}, ""), (404, {}, ""), (503, {}, ""), (400, {}, ""), (400, {}, "")]
    hook = running(WebServer(lambda body: answers.pop(0) if answers else (200, {}, "x" * 200_000))).start()
    daemon = serve(outputs(out={"type": "webhook", "url": hook.url, "give_up_after": "0s"}))
    send_fault(daemon)
    reaches(daemon, 3000)
    assert [json.loads(request.body)["state"] for request in hook.requests] == ["active"] * 5 + ["passed"]
    assert (state(daemon)["rejected"], state(daemon)["sent"]) == (1, 1)
