// Calls one tool through the TypeScript SDK, which shares no code with the server's.
// Usage: node mcp_client.mjs PYTHON TOOL ARGUMENTS_AS_JSON

import { createRequire } from "node:module";

const require = createRequire(new URL("../../vscode-client/", import.meta.url));
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

const [command, name, given] = process.argv.slice(2);
const client = new Client({ name: "test", version: "0" });
await client.connect(
  new StdioClientTransport({ command, args: ["-P", "-m", "sr_lsp", "mcp"], env: process.env }),
);
await client.listTools(); // From here on, it holds each answer against the tool's schema.
const result = await client.callTool({ name, arguments: JSON.parse(given) });
console.log(JSON.stringify(result.structuredContent));
await client.close();
