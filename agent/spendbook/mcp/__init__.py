"""The operations as MCP tools. Only `server` imports the SDK, which is an optional extra."""
