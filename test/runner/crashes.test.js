import { test } from "vitest";
import { surviveKills } from "./crashes.js";

test("4 kills under load lose no line, store none twice, and page each incident under one key", () => surviveKills(4));
