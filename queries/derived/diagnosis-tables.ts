import { FLAG, lineOf, NUMBER, perLine, TEXT, TEXTS, type Table } from "./table.js";

export const DIAGNOSIS_TABLES: Record<string, Table> = {
  events: {
    columns: perLine({
      node: TEXT,
      system: TEXT,
      type: TEXT,
      peer: TEXT,
      term: NUMBER,
      fields: "JSON",
      repeats: NUMBER,
    }),
    rows: ({ observations }) =>
      observations.flatMap(({ node, system, event: { type, ...fields }, mark, repeats }) => {
        if (type === "log-ended") return [];
        const { peer, term } = fields as { peer?: { name: string }; term?: number };
        return { ...lineOf(mark), node, system, type, peer: peer?.name, term, fields, repeats };
      }),
  },
  clusters: {
    columns: { name: TEXT, system: TEXT, scope: TEXT, term: NUMBER, leader: TEXT, voters: TEXTS },
    rows: ({ summary: { name, system, term, leader, voters } }) => [{ name, system, term, leader, voters }],
  },
  nodes: {
    columns: {
      cluster: TEXT,
      name: TEXT,
      system: TEXT,
      ids: TEXTS,
      addresses: TEXTS,
      aliases: TEXTS,
      server: FLAG,
      has_log: FLAG,
      role: TEXT,
      term: NUMBER,
      leader: TEXT,
      last_index: NUMBER,
    },
    rows: ({ identity: { nodes, system }, state }) =>
      nodes.map(({ name, ids, addresses, aliases, voices }) => {
        const { server = false, role, term, leader, lastIndex } = state?.nodes.get(name) ?? {};
        return {
          name,
          system,
          ids,
          addresses,
          aliases,
          server,
          has_log: voices.length > 0,
          role,
          term,
          leader,
          last_index: lastIndex,
        };
      }),
  },
};
