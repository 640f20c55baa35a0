// Saves one scenario as a case folder.
import { recordScenario, scenarioNames } from "./scenario.js";

const [name, folder] = process.argv.slice(2);
if (!scenarioNames.includes(name) || !folder) {
  console.error(`Usage: node test/real/record.js NAME DIR\n\nScenarios:\n  ${scenarioNames.join("\n  ")}`);
  process.exit(2);
}

const started = Date.now();
try {
  await recordScenario(name, folder);
  console.log(`Recorded ${name} into ${folder} in ${Math.round((Date.now() - started) / 1000)} s`);
} catch (error) {
  console.error(`Could not record ${name}: ${error.message}`);
  process.exit(1);
}
