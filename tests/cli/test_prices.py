from tests.support.callers import event


def test_a_model_is_priced_after_its_calls(server, cli, org):
    server.admin.emit(event=event(org_id=org, model="dodo", usage={"input_tokens": 1000}))
    assert "No price covers 1 event" in cli("prices", "reprice", "dodo").stderr

    cli("prices", "set", "dodo", "--input-mtok", "0.125", "--alias", "dodo-1")

    assert cli("prices", "list").stdout.split()[-5:] == [org, "dodo", "0.125", "alias", "dodo-1"]
    assert cli("prices", "reprice", "dodo").stdout == "Events priced: 1.\n"
    assert server.admin.cost_report(org_id=org)["total"]["cost_usd"] == "0.000125"
