"""`spendbook verify BUNDLE.json`."""

from collections.abc import Sequence
from pathlib import Path

from spendbook.cli.database import has_ledger, on_ledger
from spendbook.cli.options import settings_from
from spendbook.cli.peers import keys_from
from spendbook.cli.terminal import CommandError, print_table, say, warn
from spendbook_skills.accounting.loans.checkpoints import hash_at
from spendbook_skills.cost_tracking.bundles import check_bundle, read_bundle
from spendbook_skills.ledger import signatures
from spendbook_skills.ledger.book import find
from spendbook_skills.ledger.ledger import Snapshot
from spendbook_skills.ledger.notary import public_keys
from spendbook_skills.ledger.signatures import BadSignature, Jwk
from spendbook_skills.ledger.tables import Peer
from spendbook_skills.schemas.loans import EvidenceResult


def verify_bundle(path: Path, trust: Path | None, data: Path | None, database: str | None) -> None:
    try:
        document, bundle = read_bundle(path.read_bytes())

        def check_here(snapshot: Snapshot) -> list[str]:
            doubts = check_bundle(document, bundle, lambda name: _pinned(snapshot, bundle, name))
            _check_our_checkpoints(snapshot, bundle)
            return doubts

        if trust:
            keys = keys_from(trust)
            doubts = check_bundle(
                document, bundle, lambda name: keys if name == bundle.issuer else []
            )
        elif has_ledger(settings_from(data=data, database=database)):
            doubts = on_ledger(data, database, lambda ledger: ledger.read(check_here))
        else:
            raise BadSignature(
                "no key is trusted; give --trust, or a ledger that has pinned its issuer"
            )
    except BadSignature as error:
        raise CommandError(f"{path} does not verify: {error}") from None
    rows = (
        [item.name, "none yet" if item.value is None else item.basis.replace("_", " "), item.by]
        for item in bundle.items
    )
    print_table(["Item", "Basis", "By"], rows)
    warn(doubts)
    say(f"Verified: {bundle.issuer} signed this evidence for {bundle.reservation_id}.")


def _pinned(snapshot: Snapshot, bundle: EvidenceResult, operator_id: str) -> Sequence[Jwk]:
    if peer := find(snapshot.connection, Peer, operator_id):
        return list(peer.keys)
    # The ledger does not store its own name, so it knows itself by its keys.
    ours = public_keys(snapshot.connection)
    return ours if any(key in ours for key in bundle.keys.get(operator_id, ())) else []


def _check_our_checkpoints(snapshot: Snapshot, bundle: EvidenceResult) -> None:
    """What we once signed about our journal must still be true of it."""
    ours = public_keys(snapshot.connection)
    for one in bundle.records:
        if one.record.get("type") == "checkpoint" and signatures.is_signed(
            one.record, one.signature, ours
        ):
            journal, head = one.record["journal"], one.record["head"]
            if hash_at(snapshot.connection, journal, int(head["sequence"])) != head["hash"]:
                cause = f"entry {head['sequence']} of {journal} is not the one that was signed"
                raise BadSignature(f"this ledger's journal was rewritten: {cause}")
