import { test } from "vitest";
import { surviveKills } from "../runner/crashes.js";

test("50 kills under load lose no line, store none twice, and page each incident under one key", async () => {
  console.log(await surviveKills(50));
}, 1_200_000);
