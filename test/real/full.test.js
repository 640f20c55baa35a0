import { scenarioNames } from "./scenario.js";
import { testScenario } from "./scenario-test.js";

for (const name of scenarioNames) testScenario(name);
