"""OpenTelemetry: spans in at `/v1/traces`, and events out to a collector."""
