"""With the cap used up, an agent asks a person, and carries on once they agree."""

import time

from spendbook.cli.terminal import CommandError, say
from spendbook.demo.fleet import ORG
from spendbook.demo.stage import Stage

_ASKED = {"agent_id": "writer", "operation": "finish", "cost_usd": "1.50", "escalate": True}


def play(stage: Stage) -> None:
    operator = stage.operator(ORG)
    writer = operator.connect(operator.run("keys", "create", "--role", "agent", "--org", ORG))
    say(f"The writer needs ${_ASKED['cost_usd']} more, and asks for a person's approval.")
    hold = writer.call("reserve", _ASKED).data
    name = {"reservation_id": hold["reservation_id"]}

    deadline = time.monotonic() + 60
    delivered = {"org_id": ORG, **name, "kind": "approval"}
    while not operator.admin.call("list_escalations", delivered).data["escalations"][0][
        "delivered"
    ]:
        _pause(deadline)
    say(f"  The demo plays the person: spendbook approvals approve {hold['escalation_id']}")
    operator.run("approvals", "approve", hold["escalation_id"], "--url", operator.url)

    while (hold := writer.call("get_reservation", name).data)["state"] == "pending_approval":
        _pause(deadline)
    spent = writer.call("commit", name | {"cost_usd": "1.20"}).data["spent"]["cost_usd"]
    say(f"  The reservation is {hold['state']}. The writer finishes for ${spent}.")


def _pause(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise CommandError("the demo's approval did not come through")
    time.sleep(0.1)
