import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import make_url

CREATE = "keys", "create", "--role", "agent", "--org", "acme"


def edit_ledger(folder, statement):
    with closing(sqlite3.connect(folder / ".spendbook" / "ledger.db")) as ledger, ledger:
        ledger.execute(statement)


def test_a_key_is_created_listed_and_revoked(run, database_url):
    [secret] = run(*CREATE, "--agent", "writer", database=database_url).stdout.splitlines()
    listed = run("keys", "list", database=database_url).stdout
    assert secret.startswith("sb_")
    assert secret not in listed
    id, *bindings = listed.splitlines()[1].split()[:4]
    assert bindings == ["agent", "acme", "writer"]
    assert run("keys", "revoke", id, database=database_url).exit_code == 0
    assert "revoked" in run("keys", "list", database=database_url).stdout
    assert run("keys", "revoke", "key_0", database=database_url).exit_code == 1
    assert run("verify", database=database_url).stdout.startswith("Verified 2 journal entries")


def test_only_creating_a_key_makes_a_ledger(run, database_url, tmp_path):
    for command in (["verify"], ["keys", "list"], ["keys", "revoke", "key_0"]):
        done = run(*command, database=database_url)
        assert (done.exit_code, done.stdout) == (1, "")
        assert "there is no ledger" in done.stderr
    assert "role" in run("keys", "create", "--role", "boss", "--org", "acme").stderr
    assert list(tmp_path.iterdir()) == []


def test_a_new_ledger_and_a_verified_one_are_named_without_a_password(run, database_url, tmp_path):
    place, url = str(tmp_path.resolve() / ".spendbook" / "ledger.db"), ""
    if database_url:
        address = make_url(database_url).update_query_dict({"password": "hush-hush"})
        place, url = address.database, address.set(password="hush-hush").render_as_string(False)
    absent, first = run("verify", database=url), run(*CREATE, database=url)
    assert first.stderr.startswith("Made a new ledger")
    assert run(*CREATE, database=url).stderr == ""
    for said in (absent.stderr, first.stderr, run("verify", database=url).stdout):
        assert place in said
        assert "hush" not in said


def test_verify_names_an_edited_entry(run, tmp_path):
    run(*CREATE)
    edit_ledger(tmp_path, "UPDATE keys SET org_id = 'acme/lab'")
    done = run("verify")
    assert done.exit_code == 1
    assert "entry 1 (create_key)" in done.stderr


@pytest.mark.parametrize("command", ["verify", "keys list", "serve --port 0"])
def test_a_newer_or_broken_ledger_is_refused_in_one_line(run, tmp_path, command):
    run(*CREATE)
    edit_ledger(tmp_path, "UPDATE spendbook_version SET version_num = '9999'")
    (tmp_path / "ledger.db").write_text("not a database, however long it goes on")
    for data, cause in [(".spendbook", "newer Spendbook"), (".", "not a database")]:
        done = run(*command.split(), data=data)
        [line] = done.stderr.splitlines()
        assert done.exit_code == 1
        assert cause in line
