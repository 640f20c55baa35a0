// Logs that the dashboard's tests and benchmark share.
import { readdirSync, readFileSync } from "node:fs";

export const OUTAGE = "examples/quorum-loss";
export const SECRET = "hvs.CAESIJx7Qm2pLr9TzKw4Vn8Yb3Hd";
export const HOSTILE = `</script><script>window.hacked=1</script><img src=x onerror="window.hacked=1"><!--`;

export const outage = Object.fromEntries(
  readdirSync(OUTAGE).map((name) => [name, readFileSync(`${OUTAGE}/${name}`, "utf8")]),
);

/** The outage, with markup in an error that becomes a summary, and with a line that holds markup and a secret. */
export const hostileOutage = {
  ...outage,
  "dc1-srv-01.log": `${outage["dc1-srv-01.log"].replaceAll("connection refused", "<img src=x onerror=window.hacked=1>")}2026-12-25T08:09:22.100Z [WARN]  agent: odd ${HOSTILE} ${SECRET} \u202e\n`,
};

/** Lines that say nothing, ten a second from the end of the outage. */
export function chatter(count) {
  const start = Date.parse("2026-12-25T08:09:23Z");
  return Array.from(
    { length: count },
    (_, n) => `${new Date(start + n * 100).toISOString()} [DEBUG] agent.http: chatter ${n}\n`,
  ).join("");
}
