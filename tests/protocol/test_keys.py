import json
import stat

import httpx
import pytest

from tests.support.callers import event


@pytest.mark.parametrize(
    "authorization", [None, "Bearer", "Bearer wrong", "Basic YTpi", b"Bearer \xff"]
)
def test_a_missing_or_bad_key_gets_401_on_every_binding(server, authorization):
    headers = {"Authorization": authorization} if authorization else {}
    with httpx.Client(base_url=server.url, headers=headers) as http:
        for path in ("", "/", "/message:send", "/v1/message:stream", "/tenant/tasks/a:cancel"):
            response = http.post(f"/a2a{path}", json={})
            assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")
        assert http.get("/a2a/tasks").status_code == 401
        assert [http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]


def test_the_first_key_is_kept_in_one_private_file_and_nowhere_else(new_server, tmp_path):
    data = tmp_path / "made-by-someone-else"
    data.mkdir(mode=0o755)
    server = new_server(data=data, admin_key="").start()
    key = (data / "admin.key").read_text().strip()
    caller = server.caller(key)
    caller.emit(event=event("1"))
    caller.send({"op": "nonsense"})

    modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in data.iterdir()}
    assert {"admin.key", "ledger.db", "ledger.db-wal"} <= set(modes)
    assert modes == dict.fromkeys(modes, 0o600)
    assert [file.name for file in data.iterdir() if key.encode() in file.read_bytes()] == [
        "admin.key"
    ]
    shown = [caller.journal(), caller.rpc("ListTasks", {"includeArtifacts": True}), server.log]
    assert key not in json.dumps(shown)

    server.stop()
    assert server.start().caller(key).whoami()["role"] == "admin"
