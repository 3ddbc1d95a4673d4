"""The telemetry-emission skill: events in, and the record of what happened out."""
