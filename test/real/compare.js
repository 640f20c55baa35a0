/** Lists how a JSON report differs from a case's `expected.json`. Empty means that they agree. */
export function compare(expected, report) {
  const identify = nodeIdentifier(expected.nodes ?? {}, report.clusters);
  return [
    ...missedIncidents(expected, report.incidents, identify),
    ...falseAlarms(expected, report.incidents, identify),
    ...repeatedIncidents(report.incidents),
    ...wrongRoot(expected, report.incidents),
    ...wrongLeaders(expected, report.clusters, identify),
    ...wrongFinalStates(expected, report.clusters, identify),
    ...wrongServices(expected, report.clusters),
  ];
}

/** Returns a function from any name in the report to the case's name for that node. Other names pass unchanged. */
function nodeIdentifier(nodes, clusters) {
  const owners = new Map();
  for (const [node, aliases] of Object.entries(nodes)) {
    for (const alias of aliases) owners.set(alias, [...(owners.get(alias) ?? []), node]);
  }
  // Two machines can share an alias, so a name may stand for several nodes.
  const ownersOf = (name) => {
    const host = name.replace(/^[a-z]+:\/\/|:\d+$/g, "");
    return [name, host].flatMap((form) => [...(Object.hasOwn(nodes, form) ? [form] : []), ...(owners.get(form) ?? [])]);
  };
  const reportedNodes = clusters.flatMap((cluster) => cluster.nodes ?? []);

  return (name) => {
    const direct = ownersOf(name);
    if (direct.length > 0) return unique(direct);
    const aliases = reportedNodes.filter((node) => node.name === name).flatMap((node) => node.aliases ?? []);
    const indirect = unique(aliases.flatMap(ownersOf));
    return indirect.length === 1 ? indirect : [name];
  };
}

function* missedIncidents({ must = [], nodes = {} }, incidents, identify) {
  for (const { kind, subject } of must) {
    // A subject that is no node is a part of a service, check or allocation ID.
    const matches = (name) => (Object.hasOwn(nodes, subject) ? identify(name) : name).includes(subject);
    const candidates = incidents.filter((incident) => incident.kind === kind);
    if (!candidates.some((incident) => !subject || incident.subjects.some(matches))) {
      yield `missed: ${kind}${subject ? ` on ${subject}` : ""}`;
    }
  }
}

function* falseAlarms({ must = [], may = [], innocent = [] }, incidents, identify) {
  const allowed = new Set([...must.map(({ kind }) => kind), ...may]);
  for (const { kind, subjects, summary } of incidents) {
    if (!allowed.has(kind)) yield `false alarm: ${kind} (${summary})`;
    // The victims of a fault see slow requests too.
    if (kind === "slow-requests") continue;
    const blamed = subjects.flatMap(identify);
    for (const node of innocent.filter((name) => blamed.includes(name))) yield `wrongly blamed: ${node} for ${kind}`;
  }
}

function* repeatedIncidents(incidents) {
  const problemOf = ({ kind, cluster, subjects }) => JSON.stringify([kind, cluster, subjects.toSorted()]);
  const endsBefore = (first, second) => first.end && second.start && first.end <= second.start;
  for (const [index, incident] of incidents.entries()) {
    const twins = incidents.slice(index + 1).filter((other) => problemOf(other) === problemOf(incident));
    if (twins.some((twin) => !endsBefore(incident, twin) && !endsBefore(twin, incident))) {
      yield `reported twice: ${incident.kind} (${incident.summary})`;
    }
  }
}

function* wrongRoot({ root = [] }, [first]) {
  if (root.length > 0 && !root.includes(first?.kind)) {
    yield `first incident: expected ${root.join(" or ")}, got ${first?.kind ?? "none"}`;
  }
}

function* wrongLeaders({ leaders = [], must = [], may = [] }, clusters, identify) {
  const split = may.includes("split-brain") || must.some(({ kind }) => kind === "split-brain");
  const leadersIn = (cluster, term) =>
    unique((cluster.leaders ?? []).filter((reign) => reign.term === term).map((reign) => reign.node));
  for (const { system, term, node } of leaders) {
    const byCluster = clusters.filter((cluster) => cluster.system === system).map((it) => leadersIn(it, term));
    const agrees = (names) => (split || names.length === 1) && names.flatMap(identify).includes(node);
    if (!byCluster.some(agrees)) {
      yield `${system} leader of term ${term}: expected ${node}, got ${byCluster.flat().join(", ") || "none"}`;
    }
  }
}

function* wrongFinalStates({ final = [] }, clusters, identify) {
  for (const state of final) {
    // Logs can hold several clusters of one system. The closest is taken to be the one meant.
    const [closest] = clusters
      .filter((cluster) => cluster.system === state.system)
      .map((cluster) => stateDifferences(state, cluster, identify))
      .sort((a, b) => a.length - b.length);
    yield* closest ?? [`no ${state.system} cluster was found`];
  }
}

function stateDifferences(state, cluster, identify) {
  const agrees = {
    term: (term) => cluster.term === term,
    leader: (leader) => (cluster.leader ? identify(cluster.leader).includes(leader) : leader === null),
    voters: (voters) =>
      cluster.voters?.length === voters.length &&
      voters.every((voter) => cluster.voters.flatMap(identify).includes(voter)),
  };
  const show = JSON.stringify;
  return Object.keys(agrees)
    .filter((field) => state[field] !== undefined && !agrees[field](state[field]))
    .map((field) => `final ${state.system} ${field}: expected ${show(state[field])}, got ${show(cluster[field])}`);
}

function* wrongServices({ services = [] }, clusters) {
  const reported = clusters.flatMap((cluster) => cluster.services ?? []);
  const describe = (registered) => (registered ? "registered" : "deregistered");
  for (const { id, registered } of services) {
    const instances = reported.filter((service) => service.id === id);
    const found = instances.length === 0 ? "unknown" : describe(instances.some((service) => service.registered));
    if (found !== describe(registered)) yield `service ${id}: expected ${describe(registered)}, got ${found}`;
  }
}

function unique(values) {
  return [...new Set(values)];
}
