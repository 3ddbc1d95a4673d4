import json

import pytest

from tests.support.keys import new_caller
from tests.support.servers import RpcError


@pytest.mark.parametrize("form", ["%s", "\n %s \n", "```json\n%s\n```", "```\n%s\n```", "```%s```"])
def test_a_request_may_be_the_whole_of_a_text_part(server, form):
    assert server.admin.send(None, parts=[{"text": form % '{"op": "whoami"}'}])["role"] == "admin"


def test_one_request_as_text_and_as_data_is_one_request(server, org):
    request = {"op": "reserve", "org_id": org, "cost_usd": 0.1, "tokens": 12, "request_id": org}
    as_text = server.admin.send(None, parts=[{"text": json.dumps(request)}])
    assert as_text.task_id == server.admin.send(request).task_id
    assert as_text["state"] == "held"


def test_the_message_id_is_the_default_request_id(server, org):
    request = {"op": "reserve", "org_id": org, "cost_usd": "1"}
    first, again = (server.admin.send(request, messageId=org) for _ in range(2))
    assert first["reservation_id"] == again["reservation_id"]
    other = server.admin.send(request | {"cost_usd": "2"}, messageId=org)
    assert other["error"]["code"] == "idempotency_conflict"


def test_prose_gets_help_with_the_operations_that_the_key_may_use(server, org):
    help = new_caller(server, "agent", org).send(None, parts=[{"text": "What did we spend?"}])
    assert help.task_id is None
    assert '{"op": "reserve"' in help.summary
    assert "set_policy" not in help.summary


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ([{"text": '{"op": "whoami"'}], "not valid JSON"),
        ([{"data": {"op": "whoami"}}] * 2, "one request"),
        ([{"data": [1]}], "JSON object"),
        ([{"data": {"op": "resreve"}}], "did you mean reserve"),
    ],
)
def test_an_unreadable_request_is_rejected_with_the_cause(server, parts, cause):
    reply = server.admin.send(None, parts=parts)
    assert (reply.task_state, reply["error"]["code"]) == ("rejected", "invalid")
    assert cause in reply["error"]["message"]


@pytest.mark.parametrize("fields", [{"parts": []}, {"messageId": ""}, {"contextId": "a\0"}])
def test_a_malformed_message_is_a_protocol_error(server, fields):
    with pytest.raises(RpcError, match="-32602"):
        server.admin.send({"op": "whoami"}, **fields)


def test_the_endpoint_may_be_given_a_trailing_slash(server):
    assert server.caller(server.admin.key, "/a2a/").whoami()["role"] == "admin"


def test_version_0_3_is_spoken_on_the_wire(http, org):
    def ask(method, params):
        return http.post(
            "/a2a", json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        )

    part = {"kind": "data", "data": {"op": "reserve", "org_id": org, "cost_usd": "1"}}
    message = {"kind": "message", "messageId": org, "role": "user", "parts": [part]}
    task = ask("message/send", {"message": message}).json()["result"]
    assert (task["kind"], task["status"]["state"]) == ("task", "completed")
    assert task["artifacts"][0]["parts"][0]["data"]["state"] == "held"
    assert ask("tasks/get", {"id": task["id"]}).json()["result"] == task

    lines = ask("message/stream", {"message": message}).text.splitlines()
    first, last = (json.loads(line[5:])["result"] for line in lines if line.startswith("data:"))
    assert (first["id"], last["kind"], last["final"]) == (task["id"], "status-update", True)
