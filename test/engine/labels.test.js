import { expect, test } from "vitest";
import { labelOfPath } from "../../pipelines/identity/labels.ts";

test.for(["web-3.LOG", "web-3.Log.1.GZ", "web-3.TXT"])("%s suggests the same name as its lower-case form", (name) => {
  expect(labelOfPath(`logs/${name}`, "logs/")).toEqual(labelOfPath("logs/web-3.log", "logs/"));
});
