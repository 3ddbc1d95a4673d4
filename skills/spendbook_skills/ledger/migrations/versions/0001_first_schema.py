"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "accounts",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("book", TEXT, nullable=False),
        sa.Column("entry", sa.BigInteger, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("org_id", TEXT, nullable=False),
        sa.Column("provider", TEXT, nullable=False),
        sa.Column("provider_account_id", TEXT),
        sa.Column("rank", sa.BigInteger, nullable=False),
        sa.Column("since", sa.BigInteger, nullable=False),
        sa.Column("updated_at", sa.BigInteger, nullable=False),
        sa.Column("updated_by", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("accounts_by_name", "accounts", ["book", "name"], unique=True)
    op.create_table(
        "amendments",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("book", TEXT, nullable=False),
        sa.Column("entry", sa.BigInteger, nullable=False),
        sa.Column("cost", sa.BigInteger),
        sa.Column("tokens", sa.BigInteger),
        sa.Column("compute_ms", sa.BigInteger),
        sa.Column("reservation_id", TEXT),
        sa.Column("org_id", TEXT, nullable=False),
        sa.Column("agent_id", TEXT),
        sa.Column("goal_id", TEXT),
        sa.Column("task_id", TEXT),
        sa.Column("billing_account", TEXT),
        sa.Column("price", sa.Text),
        sa.Column("same_call_as", TEXT),
        sa.Column("corrected", sa.Boolean, nullable=False),
        sa.CheckConstraint(
            "cost >= 0 AND tokens >= 0 AND compute_ms >= 0", name="amendments_never_negative"
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "billed_days",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("book", TEXT, nullable=False),
        sa.Column("entry", sa.BigInteger, nullable=False),
        sa.Column("account_id", TEXT, nullable=False),
        sa.Column("ends_at", sa.BigInteger, nullable=False),
        sa.Column("reconciliation_id", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "bookmarks",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("book", TEXT, nullable=False),
        sa.Column("reader", TEXT, nullable=False),
        sa.Column("sequence", sa.BigInteger, nullable=False),
        sa.Column("due_at", sa.BigInteger, nullable=False),
        sa.Column("failures", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "books",
        sa.Column("book", TEXT, nullable=False),
        sa.Column("clock", sa.BigInteger, nullable=False),
        sa.Column("entries", sa.BigInteger, nullable=False),
        sa.Column("last_hash", TEXT),
        sa.Column("facts", sa.BigInteger, nullable=False),
        sa.Column("letters", sa.BigInteger, nullable=False),
        sa.Column("next_deadline", sa.BigInteger),
        sa.Column("billed_until", sa.BigInteger),
        sa.Column("rules_stamp", TEXT),
        sa.Column("cost", sa.BigInteger, nullable=False),
        sa.Column("tokens", sa.BigInteger, nullable=False),
        sa.Column("compute_ms", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("book"),
    )
    op.create_table(
        "cases",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("book", TEXT, nullable=False),
        sa.Column("entry", sa.BigInteger, nullable=False),
        sa.Column("org_id", TEXT, nullable=False),
        sa.Column("agent_id", TEXT, nullable=False),
        sa.Column("kind", TEXT),
        sa.Column("reservation_id", TEXT),
        sa.Column("opened_by", TEXT, nullable=False),
        sa.Column("task_id", TEXT, nullable=False),
        sa.Column("request", sa.Text),
        sa.Column("state", TEXT, nullable=False),
        sa.Column("response", sa.Text),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("expires_at", sa.BigInteger, nullable=False),
        sa.Column("ended_at", sa.BigInteger),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("cases_by_time", "cases", ["book", "created_at"])
    op.create_index(
        "cases_open",
        "cases",
        ["expires_at"],
        sqlite_where=sa.text("ended_at IS NULL"),
        postgresql_where=sa.text("ended_at IS NULL"),
    )
    op.create_table(
        "checks",
        sa.Column("book", TEXT, nullable=False),
        sa.Column("sequence", sa.BigInteger, nullable=False),
        sa.Column("entry", sa.BigInteger, nullable=False),
        sa.Column("org_id", TEXT, nullable=False),
        sa.Column("agent_id", TEXT),
        sa.Column("goal_id", TEXT),
        sa.Column("task_id", TEXT),
        sa.Column("trace_id", TEXT),
        sa.Column("capability", TEXT),
        sa.Column("operation", TEXT),
        sa.Column("provider", TEXT),
        sa.Column("model", TEXT),
        sa.Column("billing_account", TEXT),
        sa.Column("tags", sa.Text),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("cost", sa.BigInteger),
        sa.Column("tokens", sa.BigInteger),
        sa.Column("compute_ms", sa.BigInteger),
        sa.Column("reservation_id", TEXT),
        sa.Column("recommended_action", TEXT, nullable=False),
        sa.Column("escalation_id", TEXT),
        sa.PrimaryKeyConstraint("book", "sequence"),
    )
    op.create_index("checks_by_time", "checks", ["book", "at"])
    op.create_index("checks_by_trace", "checks", ["book", "trace_id"])
    op.create_table(
        "counters",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("book", TEXT, nullable=False),
        sa.Column("series", TEXT, nullable=False),
        sa.Column("window_start", sa.BigInteger, nullable=False),
        sa.Column("agent_id", TEXT),
        sa.Column("task_org_id", TEXT),
        sa.Column("task_id", TEXT),
        sa.Column("spent_cost", sa.BigInteger, nullable=False),
        sa.Column("spent_tokens", sa.BigInteger, nullable=False),
        sa.Column("spent_compute_ms", sa.BigInteger, nullable=False),
        sa.Column("held_cost", sa.BigInteger, nullable=False),
        sa.Column("held_tokens", sa.BigInteger, nullable=False),
        sa.Column("held_compute_ms", sa.BigInteger, nullable=False),
        sa.Column("unpriced_events", sa.BigInteger, nullable=False),
        sa.CheckConstraint(
            "held_cost >= 0 AND held_tokens >= 0 AND held_compute_ms >= 0",
            name="counters_never_negative",
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("counters_by_series", "counters", ["series", "window_start"])
    op.create_table(
        "escalations",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("book", TEXT, nullable=False),
        sa.Column("entry", sa.BigInteger, nullable=False),
        sa.Column("escalation_id", TEXT, nullable=False),
        sa.Column("kind", TEXT, nullable=False),
        sa.Column("org_id", TEXT, nullable=False),
        sa.Column("agent_id", TEXT),
        sa.Column("trace_id", TEXT),
        sa.Column("reservation_id", TEXT),
        sa.Column("queue", TEXT),
        sa.Column("request", sa.Text),
        sa.Column("terms", sa.Text),
        sa.Column("state", TEXT, nullable=False),
        sa.Column("remote_task_id", TEXT),
        sa.Column("response", sa.Text),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("expires_at", sa.BigInteger, nullable=False),
        sa.Column("ended_at", sa.BigInteger),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("escalations_by_time", "escalations", ["book", "created_at"])
    op.create_index(
        "escalations_by_trace",
        "escalations",
        ["book", "trace_id"],
        sqlite_where=sa.text("trace_id IS NOT NULL"),
        postgresql_where=sa.text("trace_id IS NOT NULL"),
    )
    op.create_index(
        "escalations_open",
        "escalations",
        ["book", "queue"],
        sqlite_where=sa.text("ended_at IS NULL"),
        postgresql_where=sa.text("ended_at IS NULL"),
    )
    op.create_table(
        "events",
        sa.Column("book", TEXT, nullable=False),
        sa.Column("sequence", sa.BigInteger, nullable=False),
        sa.Column("entry", sa.BigInteger, nullable=False),
        sa.Column("org_id", TEXT, nullable=False),
        sa.Column("agent_id", TEXT),
        sa.Column("goal_id", TEXT),
        sa.Column("task_id", TEXT),
        sa.Column("trace_id", TEXT),
        sa.Column("capability", TEXT),
        sa.Column("operation", TEXT),
        sa.Column("provider", TEXT),
        sa.Column("model", TEXT),
        sa.Column("billing_account", TEXT),
        sa.Column("tags", sa.Text),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("cost", sa.BigInteger),
        sa.Column("tokens", sa.BigInteger),
        sa.Column("compute_ms", sa.BigInteger),
        sa.Column("reservation_id", TEXT),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("content_hash", TEXT, nullable=False),
        sa.Column("span_id", TEXT, nullable=False),
        sa.Column("parent_span_id", TEXT),
        sa.Column("response_id", TEXT),
        sa.Column("duration_ms", sa.BigInteger),
        sa.Column("status", TEXT, nullable=False),
        sa.Column("error_class", TEXT),
        sa.Column("usage", sa.Text),
        sa.Column("attributes", sa.Text),
        sa.Column("service_tier", TEXT),
        sa.Column("price", sa.Text),
        sa.Column("span_kind", TEXT),
        sa.Column("span_key", TEXT),
        sa.Column("parent_key", TEXT),
        sa.Column("call_key", TEXT),
        sa.Column("sender", TEXT),
        sa.Column("stated", sa.Text),
        sa.CheckConstraint(
            "cost >= 0 AND tokens >= 0 AND compute_ms >= 0", name="events_never_negative"
        ),
        sa.PrimaryKeyConstraint("book", "sequence"),
    )
    op.create_index(
        "events_by_call_key",
        "events",
        ["call_key"],
        sqlite_where=sa.text("call_key IS NOT NULL"),
        postgresql_where=sa.text("call_key IS NOT NULL"),
    )
    op.create_index("events_by_id", "events", ["id"], unique=True)
    op.create_index(
        "events_by_parent_key",
        "events",
        ["parent_key"],
        sqlite_where=sa.text("parent_key IS NOT NULL"),
        postgresql_where=sa.text("parent_key IS NOT NULL"),
    )
    op.create_index(
        "events_by_span_key",
        "events",
        ["span_key"],
        sqlite_where=sa.text("span_key IS NOT NULL"),
        postgresql_where=sa.text("span_key IS NOT NULL"),
    )
    op.create_index("events_by_time", "events", ["book", "at", "sequence"])
    op.create_index("events_by_trace", "events", ["book", "trace_id", "at", "sequence"])
    op.create_table(
        "journal",
        sa.Column("book", TEXT, nullable=False),
        sa.Column("sequence", sa.BigInteger, nullable=False),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("org_id", TEXT, nullable=False),
        sa.Column("operation", TEXT, nullable=False),
        sa.Column("actor", TEXT, nullable=False),
        sa.Column("record_id", TEXT),
        sa.Column("details", sa.Text),
        sa.Column("covers", sa.Text),
        sa.Column("input_hash", TEXT, nullable=False),
        sa.Column("parent_hash", TEXT),
        sa.Column("hash", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("book", "sequence"),
    )
    op.create_index("journal_by_time", "journal", ["book", "at", "sequence"])
    op.create_index(
        "journal_of_policies",
        "journal",
        ["book", "operation", "at", "sequence"],
        sqlite_where=sa.text("operation = 'set_policy' OR operation = 'delete_policy'"),
        postgresql_where=sa.text("operation = 'set_policy' OR operation = 'delete_policy'"),
    )
    op.create_table(
        "keys",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("book", TEXT, nullable=False),
        sa.Column("entry", sa.BigInteger, nullable=False),
        sa.Column("secret_hash", TEXT, nullable=False),
        sa.Column("role", TEXT, nullable=False),
        sa.Column("org_id", TEXT, nullable=False),
        sa.Column("agent_id", TEXT),
        sa.Column("operator_id", TEXT),
        sa.Column("label", TEXT),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("revoked_at", sa.BigInteger),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("keys_by_secret", "keys", ["secret_hash"], unique=True)
    op.create_table(
        "loans",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("book", TEXT, nullable=False),
        sa.Column("entry", sa.BigInteger, nullable=False),
        sa.Column("org_id", TEXT, nullable=False),
        sa.Column("peer", TEXT, nullable=False),
        sa.Column("lent", sa.Boolean, nullable=False),
        sa.Column("request", sa.Text),
        sa.Column("task_id", TEXT, nullable=False),
        sa.Column("task_fingerprint", TEXT),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("decide_by", sa.BigInteger, nullable=False),
        sa.Column("record", sa.Text),
        sa.Column("signature", TEXT),
        sa.Column("envelope", sa.Text),
        sa.Column("cap_check", sa.Text),
        sa.Column("billed", sa.Text),
        sa.Column("stalls_at", sa.BigInteger),
        sa.Column("silent", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("loans_by_time", "loans", ["book", "created_at"])
    op.create_index(
        "loans_by_work",
        "loans",
        ["task_fingerprint"],
        sqlite_where=sa.text("task_fingerprint IS NOT NULL"),
        postgresql_where=sa.text("task_fingerprint IS NOT NULL"),
    )
    op.create_index(
        "loans_due",
        "loans",
        ["book", "stalls_at"],
        sqlite_where=sa.text("stalls_at IS NOT NULL"),
        postgresql_where=sa.text("stalls_at IS NOT NULL"),
    )
    op.create_index(
        "loans_silent",
        "loans",
        ["book", "peer"],
        sqlite_where=sa.text("silent"),
        postgresql_where=sa.text("silent"),
    )
    op.create_table(
        "orgs",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("book", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "outbox",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("book", TEXT, nullable=False),
        sa.Column("kind", TEXT, nullable=False),
        sa.Column("lane", TEXT, nullable=False),
        sa.Column("sequence", sa.BigInteger, nullable=False),
        sa.Column("payload", sa.Text),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("due_at", sa.BigInteger, nullable=False),
        sa.Column("attempts", sa.BigInteger, nullable=False),
        sa.Column("last_error", TEXT),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("outbox_by_due", "outbox", ["kind", "due_at"])
    op.create_index("outbox_by_lane", "outbox", ["lane", "sequence"])
    op.create_table(
        "peers",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("book", TEXT, nullable=False),
        sa.Column("entry", sa.BigInteger, nullable=False),
        sa.Column("url", TEXT),
        sa.Column("sealed", TEXT),
        sa.Column("keys", sa.Text),
        sa.Column("retired_keys", sa.Text),
        sa.Column("dropped_keys", sa.Text),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "policies",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("book", TEXT, nullable=False),
        sa.Column("entry", sa.BigInteger, nullable=False),
        sa.Column("org_id", TEXT, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("kind", TEXT, nullable=False),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("terms", sa.Text),
        sa.Column("top_ups", sa.Text),
        sa.Column("updated_at", sa.BigInteger, nullable=False),
        sa.Column("updated_by", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("policies_by_name", "policies", ["book", "org_id", "name", "kind"], unique=True)
    op.create_table(
        "postings",
        sa.Column("book", TEXT, nullable=False),
        sa.Column("sequence", sa.BigInteger, nullable=False),
        sa.Column("entry", sa.BigInteger, nullable=False),
        sa.Column("org_id", TEXT, nullable=False),
        sa.Column("agent_id", TEXT),
        sa.Column("goal_id", TEXT),
        sa.Column("task_id", TEXT),
        sa.Column("trace_id", TEXT),
        sa.Column("capability", TEXT),
        sa.Column("operation", TEXT),
        sa.Column("provider", TEXT),
        sa.Column("model", TEXT),
        sa.Column("billing_account", TEXT),
        sa.Column("tags", sa.Text),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("loan_id", TEXT),
        sa.Column("from_operator", TEXT),
        sa.Column("to_operator", TEXT),
        sa.Column("envelope", TEXT),
        sa.Column("cost", sa.BigInteger, nullable=False),
        sa.Column("tokens", sa.BigInteger, nullable=False),
        sa.Column("compute_ms", sa.BigInteger, nullable=False),
        sa.Column("events", sa.BigInteger, nullable=False),
        sa.Column("errors", sa.BigInteger, nullable=False),
        sa.Column("unpriced_events", sa.BigInteger, nullable=False),
        sa.Column("unpriced_commits", sa.BigInteger, nullable=False),
        sa.Column("estimated_cost", sa.BigInteger, nullable=False),
        sa.Column("event_id", TEXT),
        sa.Column("reservation_id", TEXT),
        sa.PrimaryKeyConstraint("book", "sequence"),
    )
    op.create_index("postings_by_time", "postings", ["book", "at"])
    op.create_index(
        "adjustments_by_time",
        "postings",
        ["book", "at"],
        sqlite_where=sa.text("event_id IS NULL AND reservation_id IS NULL"),
        postgresql_where=sa.text("event_id IS NULL AND reservation_id IS NULL"),
    )
    op.create_table(
        "prices",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("book", TEXT, nullable=False),
        sa.Column("entry", sa.BigInteger, nullable=False),
        sa.Column("org_id", TEXT, nullable=False),
        sa.Column("model", TEXT, nullable=False),
        sa.Column("since", sa.BigInteger),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("terms", sa.Text),
        sa.Column("updated_at", sa.BigInteger, nullable=False),
        sa.Column("updated_by", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("prices_by_book", "prices", ["book"])
    op.create_table(
        "push_configs",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("book", TEXT, nullable=False),
        sa.Column("task_id", TEXT, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("sealed", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("push_configs_by_task", "push_configs", ["task_id"])
    op.create_table(
        "reconciliations",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("book", TEXT, nullable=False),
        sa.Column("entry", sa.BigInteger, nullable=False),
        sa.Column("org_id", TEXT, nullable=False),
        sa.Column("billing_account", TEXT, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("result", sa.Text),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("reconciliations_by_time", "reconciliations", ["book", "created_at"])
    op.create_table(
        "reservations",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("book", TEXT, nullable=False),
        sa.Column("entry", sa.BigInteger, nullable=False),
        sa.Column("org_id", TEXT, nullable=False),
        sa.Column("agent_id", TEXT),
        sa.Column("goal_id", TEXT),
        sa.Column("task_id", TEXT),
        sa.Column("trace_id", TEXT),
        sa.Column("capability", TEXT),
        sa.Column("operation", TEXT),
        sa.Column("provider", TEXT),
        sa.Column("model", TEXT),
        sa.Column("billing_account", TEXT),
        sa.Column("tags", sa.Text),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("loan_id", TEXT),
        sa.Column("from_operator", TEXT),
        sa.Column("to_operator", TEXT),
        sa.Column("envelope", TEXT),
        sa.Column("parent_id", TEXT),
        sa.Column("state", TEXT, nullable=False),
        sa.Column("reason", TEXT),
        sa.Column("status", TEXT),
        sa.Column("escalation_id", TEXT),
        sa.Column("granted", sa.Boolean, nullable=False),
        sa.Column("late", sa.Boolean, nullable=False),
        sa.Column("price", sa.Text),
        sa.Column("grantees", sa.Text),
        sa.Column("pointers", sa.Text),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("expires_at", sa.BigInteger, nullable=False),
        sa.Column("ended_at", sa.BigInteger),
        sa.Column("committed_at", sa.BigInteger),
        sa.Column("reserved_cost", sa.BigInteger),
        sa.Column("reserved_tokens", sa.BigInteger),
        sa.Column("reserved_compute_ms", sa.BigInteger),
        sa.Column("commit_cost", sa.BigInteger),
        sa.Column("commit_tokens", sa.BigInteger),
        sa.Column("commit_compute_ms", sa.BigInteger),
        sa.Column("beneath_cost", sa.BigInteger, nullable=False),
        sa.Column("beneath_tokens", sa.BigInteger, nullable=False),
        sa.Column("beneath_compute_ms", sa.BigInteger, nullable=False),
        sa.Column("nested_cost", sa.BigInteger, nullable=False),
        sa.Column("nested_tokens", sa.BigInteger, nullable=False),
        sa.Column("nested_compute_ms", sa.BigInteger, nullable=False),
        sa.Column("priced_parts", sa.BigInteger, nullable=False),
        sa.Column("unpriced_parts", sa.BigInteger, nullable=False),
        sa.Column("estimated_parts", sa.BigInteger, nullable=False),
        sa.CheckConstraint(
            "state != 'held' OR (granted AND ended_at IS NULL)", name="holds_are_open"
        ),
        sa.CheckConstraint(
            "reserved_cost >= 0 AND reserved_tokens >= 0 AND reserved_compute_ms >= 0 AND commit_cost >= 0 AND commit_tokens >= 0 AND commit_compute_ms >= 0 AND beneath_cost >= 0 AND beneath_tokens >= 0 AND beneath_compute_ms >= 0 AND nested_cost >= 0 AND nested_tokens >= 0 AND nested_compute_ms >= 0",
            name="reservations_never_negative",
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("reservations_by_time", "reservations", ["book", "created_at"])
    op.create_index(
        "reservations_by_trace",
        "reservations",
        ["book", "trace_id"],
        sqlite_where=sa.text("trace_id IS NOT NULL"),
        postgresql_where=sa.text("trace_id IS NOT NULL"),
    )
    op.create_index(
        "reservations_open",
        "reservations",
        ["book", "expires_at"],
        sqlite_where=sa.text("ended_at IS NULL"),
        postgresql_where=sa.text("ended_at IS NULL"),
    )
    for name in ("rollups", "hourly_rollups"):
        op.create_table(
            name,
            sa.Column("id", TEXT, nullable=False),
            sa.Column("book", TEXT, nullable=False),
            sa.Column("cost", sa.BigInteger, nullable=False),
            sa.Column("tokens", sa.BigInteger, nullable=False),
            sa.Column("compute_ms", sa.BigInteger, nullable=False),
            sa.Column("events", sa.BigInteger, nullable=False),
            sa.Column("errors", sa.BigInteger, nullable=False),
            sa.Column("unpriced_events", sa.BigInteger, nullable=False),
            sa.Column("unpriced_commits", sa.BigInteger, nullable=False),
            sa.Column("estimated_cost", sa.BigInteger, nullable=False),
            sa.Column("org_id", TEXT, nullable=False),
            sa.Column("agent_id", TEXT),
            sa.Column("at", sa.BigInteger, nullable=False),
            sa.PrimaryKeyConstraint("id"),
        )
        op.create_index(f"{name}_by_time", name, ["book", "at"])
    op.create_table(
        "sessions",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("book", TEXT, nullable=False),
        sa.Column("kind", TEXT, nullable=False),
        sa.Column("sealed", TEXT, nullable=False),
        sa.Column("expires_at", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "signing_keys",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("book", TEXT, nullable=False),
        sa.Column("entry", sa.BigInteger, nullable=False),
        sa.Column("jwk", sa.Text),
        sa.Column("sealed", TEXT),
        sa.Column("chain", sa.Text),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("revoked", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "statements",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("book", TEXT, nullable=False),
        sa.Column("entry", sa.BigInteger, nullable=False),
        sa.Column("subject", TEXT, nullable=False),
        sa.Column("issuer", TEXT, nullable=False),
        sa.Column("type", TEXT, nullable=False),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("record", sa.Text),
        sa.Column("signature", TEXT, nullable=False),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        "checkpoints_by_issuer",
        "statements",
        ["issuer", "at"],
        sqlite_where=sa.text("type = 'checkpoint'"),
        postgresql_where=sa.text("type = 'checkpoint'"),
    )
    op.create_index("statements_by_subject", "statements", ["subject", "version"])
    op.create_table(
        "tasks",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("book", TEXT, nullable=False),
        sa.Column("service", TEXT, nullable=False),
        sa.Column("owner", TEXT, nullable=False),
        sa.Column("context_id", TEXT, nullable=False),
        sa.Column("fingerprint", TEXT, nullable=False),
        sa.Column("operation", TEXT, nullable=False),
        sa.Column("record_id", TEXT),
        sa.Column("state", TEXT, nullable=False),
        sa.Column("summary", TEXT),
        sa.Column("result", sa.Text),
        sa.Column("updated_at", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        "tasks_by_owner",
        "tasks",
        ["owner", "updated_at"],
        sqlite_where=sa.text("result IS NOT NULL"),
        postgresql_where=sa.text("result IS NOT NULL"),
    )
    op.create_table(
        "webhooks",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("book", TEXT, nullable=False),
        sa.Column("entry", sa.BigInteger, nullable=False),
        sa.Column("sealed", TEXT),
        sa.PrimaryKeyConstraint("id"),
    )
