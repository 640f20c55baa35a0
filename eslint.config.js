import js from "@eslint/js";
import regexp from "eslint-plugin-regexp";
import globals from "globals";
import typescript from "typescript-eslint";

// Imports run one way, from each layer to those after it.
const LAYERS = ["cli", "server", "dashboards", "queries", "pipelines", "ingest"];

const layering = LAYERS.slice(1).map((layer, n) => ({
  files: [`${layer}/**/*.{ts,tsx}`],
  rules: {
    "no-restricted-imports": [
      "error",
      {
        patterns: [
          { regex: `^(\\.\\./)+(${LAYERS.slice(0, n + 1).join("|")})/`, message: `Imports run ${LAYERS.join(" > ")}.` },
        ],
      },
    ],
  },
}));

export default [
  { ignores: ["dist", ".cache", "test/fixtures"] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: "error",
      "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_$", ignoreRestSiblings: true }],
    },
  },
  { files: ["**/*.ts"], rules: { "@typescript-eslint/explicit-module-boundary-types": "error" } },
  {
    // A line may have a million characters, so a pattern must take linear time.
    files: ["**/*.{ts,tsx}"],
    plugins: { regexp },
    rules: {
      "regexp/no-super-linear-backtracking": ["error", { report: "potential" }],
      "regexp/no-super-linear-move": ["error", { report: "potential" }],
    },
  },
  { files: ["test/real/quick-dashboard.test.js", "bench/dashboard.js"], languageOptions: { globals: globals.browser } },
  ...layering,
];
