"""The bundled escalation agent: `&govern.escalation`, answered by people with keys."""
