// Each group of rows names the inputs that it needs, and yields [work, figure, target, whether it is met].
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { namedQueries } from "../dist/queries/named.js";
import { bytesIn, FOLDER } from "./inputs.js";
import { analyze, inTurns, lnav, quorumscope } from "./measure.js";

const MILLION = 1_000_000;
const EXCERPT = "examples/quorum-loss/dc1-srv-01.log";

const millions = ({ size }) => `${size / MILLION} million`;
const megabytes = (bytes) => `${(bytes / 1e6).toFixed(0)} MB`;
const time = ({ seconds }) => `${seconds.toFixed(2)} s`;

/** Runs `ours` and lnav on the same files, and checks that all read every line. */
function besideLnav(input, ...ours) {
  const runs = inTurns([() => lnav(input), ...ours]);
  if (runs.some(({ lines }) => lines !== input.size))
    throw new Error(
      `of ${input.size} lines in ${input.folder}, they read ${runs.map(({ lines }) => lines).join(", ")}`,
    );
  return runs;
}

function speedRow(what, input, ours, peer) {
  const ratio = peer.seconds / ours.seconds;
  return [
    `analyze, ${millions(input)} lines, ${what} (${megabytes(input.bytes)}, ${ours.events} events)`,
    `${time(ours)}; lnav ${time(peer)}: ${ratio.toFixed(2)} times its speed`,
    "2 times; aim for 3",
    ratio >= 2,
  ];
}

function speedOn(kind, what) {
  return {
    inputs: [[kind, 3 * MILLION]],
    *rows(input) {
      const [peer, ours] = besideLnav(input, () => analyze(input));
      yield speedRow(what, input, ours, peer);
    },
  };
}

function memoryRow(what, input, run) {
  const figure = `${megabytes(run.peak)}; ${run.events} events in ${time(run)}`;
  return [`memory, ${millions(input)} lines, ${what}`, figure, "400 MB", run.peak < 400e6];
}

function growthRow(what, [few, many], [quick, slow]) {
  const ratio = slow.seconds / quick.seconds;
  const figure = `${time(quick)} and ${time(slow)}: ${ratio.toFixed(1)} times`;
  return [`${few.size} and ${many.size} ${what}`, figure, "12 times", ratio <= 12];
}

function growthOf(kind, size, what = kind) {
  return {
    inputs: [size, 10 * size].map((each) => [kind, each]),
    *rows(...inputs) {
      yield growthRow(
        what,
        inputs,
        inTurns(
          inputs.map((input) => () => analyze(input)),
          1,
        ),
      );
    },
  };
}

export const GROUPS = {
  speed: {
    inputs: [["mixed", 3 * MILLION]],
    *rows(input) {
      const store = join(FOLDER, "new.store");
      function intoNewStore() {
        rmSync(store, { recursive: true, force: true });
        return analyze(input, "--store", store);
      }
      const [peer, ours, stored] = besideLnav(input, () => analyze(input), intoNewStore);
      yield speedRow("four formats", input, ours, peer);
      const [ratio, share] = [stored.seconds / peer.seconds, bytesIn(store) / input.bytes];
      yield ["the same with --store", `${time(stored)}: ${ratio.toFixed(2)} of lnav's time`, "2", ratio <= 2];
      yield ["that store", `${megabytes(bytesIn(store))}: ${share.toFixed(2)} of the input`, "0.25", share <= 0.25];
      yield memoryRow("with --store", input, stored);
      rmSync(store, { recursive: true });
    },
  },
  single: speedOn("single", "one file"),
  storm: speedOn("storm", "an error storm"),
  excerpt: {
    inputs: [],
    *rows() {
      const text = readFileSync(EXCERPT, "utf8");
      const [run] = inTurns([() => quorumscope(["analyze", "-"], text)], 11);
      if (!run.stdout.includes("quorum-loss")) throw new Error(`analyze missed the quorum-loss in ${EXCERPT}`);
      const work = `a pasted excerpt of ${text.trimEnd().split("\n").length} lines`;
      yield [work, `${(run.seconds * 1000).toFixed(0)} ms`, "250 ms", run.seconds <= 0.25];
    },
  },
  queries: {
    inputs: [["mixed", 10 * MILLION]],
    *rows(input) {
      const store = `${input.folder}.store`;
      if (!existsSync(store)) yield memoryRow("with --store", input, analyze(input, "--store", store));
      const ask = (query) => quorumscope(["sql", query, "--store", store, "--format", "json"]);
      // This also derives the tables again, if another build made them.
      const [{ lines }] = JSON.parse(ask("SELECT count(*) AS lines FROM logs").stdout);
      if (lines !== input.size) throw new Error(`${store} holds ${lines} lines; remove it`);
      for (const { name } of namedQueries()) {
        const [run] = inTurns([() => ask(`@${name}`)]);
        yield [`@${name}, ${millions(input)} stored lines`, time(run), "1 s", run.seconds < 1];
      }
    },
  },
  memory: {
    inputs: [1, 3, 30].map((size) => ["mixed", size * MILLION]),
    *rows(...inputs) {
      const runs = inputs.map((input) => analyze(input));
      for (const n of [0, 2]) yield memoryRow("four formats", inputs[n], runs[n]);
      yield growthRow("lines", inputs.slice(1), runs.slice(1));
    },
  },
  "storm-memory": {
    inputs: [1, 30].map((size) => ["storm", size * MILLION]),
    *rows(...inputs) {
      for (const input of inputs) yield memoryRow("an error storm", input, analyze(input));
    },
  },
  files: growthOf("files", 1000),
  nodes: growthOf("nodes", 1000),
  clusters: growthOf("clusters", 300),
  services: growthOf("services", 20_000, "service IDs"),
};
