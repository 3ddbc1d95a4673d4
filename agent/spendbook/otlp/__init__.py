"""OpenTelemetry traces over OTLP/HTTP: spans in as events, and events out as spans."""
