"""Storage: tables, the journal and the writer that commits them together."""
