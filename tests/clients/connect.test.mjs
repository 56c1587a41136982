// Run by tests/cli/mcp.rs, which starts the server and sets SERVER, BEARER and ROOT.
import assert from "node:assert/strict";
import { subscribe } from "node:diagnostics_channel";
import test from "node:test";

import { createFileRegistry, fromJson } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { Code, createClient } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-node";

const { SERVER, BEARER, ROOT } = process.env;

function message(name, fields) {
  const field = Object.entries(fields).map(([jsonName, kind], index) => ({
    name: jsonName.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`),
    jsonName,
    number: index + 1,
    label: kind.endsWith("[]") ? "LABEL_REPEATED" : "LABEL_OPTIONAL",
    ...(/^[A-Z]/.test(kind)
      ? { type: "TYPE_MESSAGE", typeName: `.worktree.v1.${kind}` }
      : { type: `TYPE_${kind.replace("[]", "").toUpperCase()}` }),
  }));
  return { name, field };
}

function method(name, options = {}) {
  return { name, inputType: `.worktree.v1.${name}Request`, outputType: `.worktree.v1.${name}Response`, options };
}

// What protoc would make of a .proto with these few fields.
const file = {
  name: "worktree.proto",
  package: "worktree.v1",
  syntax: "proto3",
  messageType: [
    message("Worktree", { dir: "string", branch: "string" }),
    message("GetWorktreeRequest", { dir: "string" }),
    message("GetWorktreeResponse", { worktree: "Worktree", sizeBytes: "int64", untracked: "string[]", landedCommits: "int32" }),
    message("RemoveUnownedWorktreesRequest", { dirs: "string[]", dryRun: "bool" }),
    message("RemoveUnownedWorktreesResponse", { removed: "string[]" }),
  ],
  service: [{ name: "WorktreeService", method: [method("GetWorktree", { idempotencyLevel: "NO_SIDE_EFFECTS" }), method("RemoveUnownedWorktrees")] }],
};
const service = createFileRegistry(fromJson(FileDescriptorSetSchema, { file: [file] })).getService("worktree.v1.WorktreeService");
const client = createClient(service, createConnectTransport({ baseUrl: SERVER, httpVersion: "1.1", useBinaryFormat: false }));

test("a read decodes", async () => {
  const answer = await client.getWorktree({ dir: `${ROOT}/tree` }, { timeoutMs: 30_000 });
  assert.deepEqual([answer.worktree.branch, answer.untracked, answer.landedCommits], ["feature", ["d"], 1]);
  assert.ok(answer.sizeBytes > 0n);
});

test("a read can be a GET", async () => {
  const methods = new Set();
  subscribe("http.client.request.start", ({ request }) => methods.add(request.method));
  const options = { baseUrl: SERVER, httpVersion: "1.1", useBinaryFormat: false, useHttpGet: true };
  const getter = createClient(service, createConnectTransport(options));
  assert.equal((await getter.getWorktree({ dir: `${ROOT}/tree` })).worktree.branch, "feature");
  await assert.rejects(getter.getWorktree({ dir: `${ROOT}/a b+&é` }), { code: Code.NotFound, rawMessage: /a b\+&é does not/ });
  assert.deepEqual([...methods], ["GET"]);
});

test("an error keeps its code and message", async () => {
  await assert.rejects(client.getWorktree({ dir: `${ROOT}/absent` }), { code: Code.NotFound, rawMessage: /does not exist/ });
});

test("a change needs the token", async () => {
  const request = { dirs: [`${ROOT}/repo/src`], dryRun: true };
  await assert.rejects(client.removeUnownedWorktrees(request), { code: Code.Unauthenticated });
  assert.deepEqual((await client.removeUnownedWorktrees(request, { headers: { Authorization: BEARER } })).removed, []);
});
