// Run by tests/cli/mcp.rs, which also sets KOMRAD, and READS to the arguments for each reading tool.
// The SDK checks every structured result against the tool's output schema.
import assert from "node:assert/strict";
import test from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const { SERVER, BEARER, ROOT, KOMRAD, READS } = process.env;
const reads = JSON.parse(READS);

async function connect(context, transport) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  context.after(() => client.close());
  const { tools } = await client.listTools();
  return { client, names: tools.map((tool) => tool.name) };
}

function overHttp(headers) {
  return new StreamableHTTPClientTransport(new URL("/mcp", SERVER), { requestInit: { headers } });
}

async function readEverything({ client, names }) {
  assert.deepEqual(names, Object.keys(reads));
  for (const [name, request] of Object.entries(reads)) {
    const result = await client.callTool({ name, arguments: request });
    assert.deepEqual(result.structuredContent, JSON.parse(result.content[0].text));
  }
  const orphan = await client.callTool({ name: "get_worktree", arguments: { dir: `${ROOT}/repo/.claude/worktrees/lost` } });
  assert.equal(orphan.structuredContent.worktree.readable, false);
  const failed = await client.callTool({ name: "get_worktree", arguments: { dir: `${ROOT}/absent` } });
  assert.ok(failed.isError);
  assert.match(failed.content[0].text, /^not_found: /);
}

test("reads over standard input and output", async (context) => {
  await readEverything(await connect(context, new StdioClientTransport({ command: KOMRAD, args: ["mcp"], env: process.env, cwd: ROOT })));
});

test("reads over HTTP", async (context) => {
  await readEverything(await connect(context, overHttp({})));
});

test("the token opens the changing tools", async (context) => {
  const { client } = await connect(context, overHttp({ Authorization: BEARER }));
  const dirs = [`${ROOT}/spare`];
  const removal = await client.callTool({ name: "remove_unowned_worktrees", arguments: { dirs } });
  assert.deepEqual(removal.structuredContent.removed, dirs);
  const restoration = await client.callTool({ name: "restore_worktrees", arguments: { dirs } });
  assert.deepEqual(restoration.structuredContent.restored, dirs);
});
