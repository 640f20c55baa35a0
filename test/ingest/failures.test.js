import { describe, expect, test } from "vitest";
import { readFailure } from "../../ingest/failures/grammar.ts";
import { analyzeText } from "../../index.ts";

const read = (message, logger = "agent") => readFailure({ level: "error", logger, message, json: undefined });

test.each([
  ["dial tcp 10.0.0.9:8300: connect: connection refused", "refused"],
  ["dial tcp: lookup db.internal on 10.0.0.2:53: no such host", "no-such-host"],
  ["listen tcp 0.0.0.0:8301: bind: address already in use", "address-in-use"],
  ["write /data/raft.db: no space left on device", "no-space"],
  ["open /data/node-id: permission denied", "denied"],
  ["dial unix /run/docker.sock: connect: permission denied", "denied"],
  ["dial tcp 10.0.0.9:8300: connect: permission denied", "blocked"],
  ["dial tcp: permission denied", "blocked"],
  ["write udp 10.0.0.2:8301->10.0.0.9:8301: sendto: operation not permitted", "blocked"],
  ["listen tcp 0.0.0.0:53: bind: permission denied", "port-forbidden"],
  ["accept4: too many open files", "too-many-files"],
  ["x509: certificate has expired or is not yet valid", "certificate-expired"],
  ["rpc error: code = Canceled desc = context canceled", "canceled"],
  ["the frobnicator is askew", "unknown"],
])("the reason of %s is %s, whatever was being done", (error, reason) => {
  expect(read(`tending a wording that no table has: error="${error}"`)).toMatchObject({ reason, error });
  expect(read(`tending a wording that no table has: ${error}`)).toMatchObject({ reason, error });
});

test("a failure names what was being done, and to what", () => {
  expect(read('failed to sync: error="Get \\"http://10.0.0.9:8500/v1/kv\\": i/o timeout"')).toMatchObject({
    operation: "failed to sync",
    target: "10.0.0.9:8500",
    ends: false,
  });
});

test("an expired certificate keeps its date", () => {
  const error = "x509: certificate has expired or is not yet valid: current time 2025-02-01T00:00:00Z is after";
  expect(read(`dial: ${error} 2025-01-31T10:00:00Z`).notAfter).toBe("2025-01-31T10:00:00Z");
});

test("a long error keeps its reason, which comes last", () => {
  const { reason, error } = read(`failed to save: ${"wrapped: ".repeat(2000)}no space left on device`);
  expect(reason).toBe("no-space");
  expect(error.length).toBeLessThan(1300);
});

describe("a port that is taken is the same incident however it was saved", () => {
  const error = "Error starting agent: listen tcp 0.0.0.0:8301: bind: address already in use";
  test.each(
    Object.entries({
      "no header": [`==> ${error}`],
      "a terminal": ["ops@db1:~$ sudo consul agent -config-dir /etc/consul.d", `==> ${error}`, "ops@db1:~$ "],
      "the journal": [
        `May 13 12:00:00 db1 consul[7]: ==> ${error}`,
        "May 13 12:00:00 db1 systemd[1]: consul.service: Main process exited, code=exited, status=1/FAILURE",
      ],
      "the journal with its host deleted": [`May 13 12:00:00 consul[7]: ==> ${error}`],
    }),
  )("%s", (_, lines) => {
    const { incidents, verdict } = analyzeText({ "paste.log": `${lines.join("\n")}\n` });
    expect(incidents).toMatchObject([{ kind: "startup-failed", facts: { reason: "address-in-use" } }]);
    expect(incidents[0].remedy).toMatch(/\bss\b.*8301/);
    expect(verdict).toContain("address already in use");
  });
});
