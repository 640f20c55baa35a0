import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    testTimeout: 120_000,
    hookTimeout: 120_000,
    projects: [
      {
        extends: true,
        test: { name: "default", include: ["test/**/*.test.js"], exclude: ["test/real/{quick,full}*.test.js"] },
      },
      // These start real servers, one cluster at a time.
      { extends: true, test: { name: "real", include: ["test/real/{quick,full}*.test.js"] } },
    ],
  },
});
