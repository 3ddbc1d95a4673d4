"""Whatever is sent, by whichever binding, the answer blames the request and changes nothing."""

import json
import socket

import pytest

from spendbook.settings import BODY_BYTES_MAX
from tests.support.keys import new_caller

_RPC = '{"jsonrpc": "2.0", "id": 1, "method": "%s", "params": %s}'
_NEW = '{"message": {"messageId": "m", "role": "ROLE_USER", "parts": [{"data": DATA}]}}'
_OLD = '{"message": {"messageId": "m", "role": "user", "parts": [{"kind": "data", "data": DATA}]}}'
_OLD_REST = (
    '{"message": {"messageId": "m", "role": "ROLE_USER", "content": [{"data": {"data": DATA}}]}}'
)
ENTRANCES = {
    "jsonrpc": ("/a2a", "1.0", _RPC % ("SendMessage", _NEW)),
    "jsonrpc stream": ("/a2a", "1.0", _RPC % ("SendStreamingMessage", _NEW)),
    "jsonrpc 0.3": ("/a2a", "0.3", _RPC % ("message/send", _OLD)),
    "jsonrpc 0.3 stream": ("/a2a", "0.3", _RPC % ("message/stream", _OLD)),
    "rest": ("/a2a/message:send", "1.0", _NEW),
    "rest stream": ("/a2a/message:stream", "1.0", _NEW),
    "rest 0.3": ("/a2a/v1/message:send", "0.3", _OLD_REST),
    "rest 0.3 stream": ("/a2a/v1/message:stream", "0.3", _OLD_REST),
}
BAD_FIELDS = {
    "NaN": '"cost_usd": NaN',
    "infinite": '"cost_usd": 1e400',
    "400 digits": f'"tokens": {"9" * 400}',
    "5000 digits": f'"tokens": {"9" * 5000}',
    "NUL": r'"agent_id": "a\u0000"',
    "NUL in a name": r'"a\u0000": 1',
    "half a character": r'"agent_id": "\ud83d"',
    "half a character in a name": r'"\ud83d": 1',
    "not UTF-8": '"agent_id": "\xff"',
    "malformed": '"cost_usd": ',
    **{
        f"{depth} deep": '"tags": ' + '{"a":' * depth + "1" + "}" * depth
        for depth in (25, 31, 32, 33, 40, 60, 400, 100_000)
    },
}
LEAKS = ("Traceback", "SELECT", "-32603", "INTERNAL", "internal error")


@pytest.fixture(scope="module")
def caller(server):
    return new_caller(server, "agent", "bad-input")


def post(caller, entrance, data, *, chunked=False):
    path, version, template = ENTRANCES[entrance]
    body = template.replace("DATA", data).encode("latin-1")
    return caller.http.post(
        caller.endpoint.removesuffix("/a2a") + path,
        content=iter([body]) if chunked else body,
        headers={"Authorization": f"Bearer {caller.key}", "A2A-Version": version},
    )


def blames_the_request(response):
    leaks = response.status_code >= 500 or any(leak in response.text for leak in LEAKS)
    return '"error"' in response.text and not leaks


@pytest.mark.parametrize("entrance", ENTRANCES)
def test_bad_values_are_refused_without_an_internal_error(caller, entrance):
    assert "bad-input" in post(caller, entrance, '{"op": "whoami"}').text
    answers = {
        name: post(caller, entrance, f'{{"op": "reserve", {field}}}')
        for name, field in BAD_FIELDS.items()
    }
    assert {
        name: one.text[:200] for name, one in answers.items() if not blames_the_request(one)
    } == {}
    assert caller.list_reservations()["reservations"] == []
    assert "tasks" in caller.rpc("ListTasks", {"includeArtifacts": True})


@pytest.mark.parametrize("field", BAD_FIELDS.values(), ids=BAD_FIELDS)
def test_bad_values_in_a_text_part_are_refused(caller, field):
    text = '{"op": "reserve", ' + field.replace("\xff", r"\u0000") + "}"
    assert caller.send(None, parts=[{"text": text}])["error"]["code"] == "invalid"


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("entrance", ["jsonrpc", "rest", "rest 0.3"])
def test_a_body_past_the_limit_gets_413(caller, entrance, chunked):
    data = json.dumps({"op": "whoami", "padding": "x" * BODY_BYTES_MAX})
    assert post(caller, entrance, data, chunked=chunked).status_code == 413


def test_a_chunked_body_cannot_pass_as_small_by_stating_a_length(caller, server):
    body = ENTRANCES["jsonrpc"][2].replace("DATA", '{"op": "whoami"}')
    request = (
        f"POST /a2a HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {caller.key}\r\n"
        "a2a-version: 1.0\r\ncontent-length: 5\r\ntransfer-encoding: chunked\r\n\r\n"
        f"{len(body):x}\r\n{body}\r\n0\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", int(server.settings["port"])), 60) as connection:
        connection.sendall(request.encode())
        assert connection.recv(12) == b"HTTP/1.1 400"


def test_a_body_may_start_with_a_byte_order_mark(http):
    body = _NEW.replace("DATA", '{"op": "whoami"}').encode("utf-8-sig")
    assert http.post("/a2a/message:send", content=body, headers={"A2A-Version": "1.0"}).is_success


@pytest.mark.parametrize(
    "body",
    [
        "",
        "null",
        "[]",
        '"text"',
        _RPC % ("Nonsense", "{}"),
        _RPC % ("SendMessage", "{}"),
        _RPC % ("SendMessage", "[1]"),
        _RPC % ("GetTask", r'{"id": "a\u0000"}'),
        _RPC % ("ListTasks", '{"pageToken": "broken"}'),
        _RPC % ("ListTasks", '{"pageSize": 0}'),
        _RPC % ("ListTasks", r'{"contextId": "\u0000"}'),
        r'{"jsonrpc": "2.0", "id": "\ud83d", "method": "GetTask", "params": {"id": "a"}}',
    ],
)
@pytest.mark.parametrize("path", ["/a2a", "/a2a/message:send"])
def test_a_malformed_envelope_is_refused(http, path, body):
    response = http.post(path, content=body, headers={"A2A-Version": "1.0"})
    assert blames_the_request(response), response.text


@pytest.mark.parametrize(
    ("version", "path"),
    [
        ("1.0", "/a2a/tasks?pageSize=many"),
        ("1.0", "/a2a/tasks?statusTimestampAfter=yesterday"),
        ("1.0", "/a2a/tasks/%00"),
        ("1.0", "/a2a/tasks/a?historyLength=x"),
        ("0.3", "/a2a/v1/tasks/a?historyLength=x"),
        ("0.3", "/a2a/v1/tasks/a?historyLength=2147483648"),
        ("0.3", "/a2a/v1/tasks"),
    ],
)
def test_a_malformed_query_is_refused(http, version, path):
    response = http.get(path, headers={"A2A-Version": version})
    assert blames_the_request(response), response.text


@pytest.mark.parametrize("part", [{}, "text", {"dta": {}}, {"text": None}])
@pytest.mark.parametrize("verb", ["send", "stream"])
def test_an_empty_part_in_0_3_is_refused(http, verb, part):
    body = {"message": {"messageId": "m", "role": "ROLE_USER", "content": [part]}}
    response = http.post(f"/a2a/v1/message:{verb}", json=body, headers={"A2A-Version": "0.3"})
    assert blames_the_request(response), response.text


@pytest.mark.parametrize("method", ["tasks/get", "message/send", "message/stream"])
def test_a_history_length_past_32_bits_in_0_3_is_refused(http, method):
    length = {"historyLength": 2**31}
    params = json.loads(_OLD.replace("DATA", "{}")) | {"configuration": length}
    params = {"id": "a", **length} if method == "tasks/get" else params
    body = _RPC % (method, json.dumps(params))
    response = http.post("/a2a", content=body, headers={"A2A-Version": "0.3"})
    assert blames_the_request(response), response.text


def post_as(http, agent, entrance, content_type, data):
    path, version, template = ENTRANCES[entrance]
    headers = {"A2A-Version": version} | ({"Content-Type": content_type} if content_type else {})
    return http.post(agent + path, content=template.replace("DATA", data), headers=headers)


@pytest.mark.parametrize("agent", ["", "/escalation"])
@pytest.mark.parametrize("entrance", ENTRANCES)
def test_a_content_type_is_wrong_only_when_the_body_is_not_json(http, agent, entrance):
    json_types = (None, "Application/JSON; charset=utf-8", "application/a2a+json")
    for content_type in (*json_types, "text/plain", "application/x-www-form-urlencoded"):
        answer = post_as(http, agent, entrance, content_type, '{"op": "query", "limit": 1}')
        assert answer.status_code == 200
        assert ('"escalations"' if agent else '"events"') in answer.text

        refusal = post_as(http, agent, entrance, content_type, "{'op': 'query'}")
        error, is_json = refusal.json()["error"], content_type in json_types
        if entrance.startswith("jsonrpc"):
            assert (refusal.status_code, error["code"]) == (200, -32700 if is_json else -32005)
        else:
            reason = "INVALID_PARAMS" if is_json else "CONTENT_TYPE_NOT_SUPPORTED"
            assert (refusal.status_code, error["details"][0]["reason"]) == (400, reason)
