"""Tools for coding agents, as the MCP server and the editor both offer them."""
