"""The web console. It calls the tables of operations as whoever signed in, and has no rules."""
