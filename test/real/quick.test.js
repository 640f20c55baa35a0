import { testScenario } from "./scenario-test.js";

testScenario("etcd-follower-isolated");
testScenario("consul-leader-killed");
