import { defineDetector } from "./detector.js";

export const invalidNodeName = defineDetector<{ reason: "characters" | "length" }>()({
  kind: "invalid-node-name",
  severity: "info",
  ending: "state",
  thresholds: {},
  causes: {},
  memory: () => ({}),

  on: {
    "invalid-node-name"({ reason }, context) {
      const { node, mark } = context;
      if (node) context.raise(node.name, { subjects: [node.name], since: mark, evidence: [mark], facts: { reason } });
    },
  },

  explain: ({ facts, subjects: [node] }) => ({
    summary: `Consul's DNS cannot serve the node name ${node}, which ${facts.reason === "length" ? "is over 63 bytes long" : "has characters other than letters, digits and dashes"}. Nothing else is affected`,
    remedy: "If you look nodes up by DNS, set a `node_name` of letters, digits and dashes.",
  }),

  runbook: {
    title: "A node's name cannot be served by DNS",
    meaning:
      "The name has dots or other characters that a DNS label may not, or is too long. Only lookups of the node by DNS fail.",
    notToBeConfusedWith: "The cause of any other problem: the warning is often the first line that people notice.",
    confirm: ["`dig @127.0.0.1 -p 8600 NAME.node.consul` finds nothing."],
    steps: ["Set `node_name` to at most 63 letters, digits and dashes, and restart the agent."],
  },
});
