import { sh } from "../../support/shell.js";
import { etcd } from "./etcd.js";
import { defineSystem } from "./profile.js";

export const kubernetes = defineSystem({
  name: "kubernetes",
  title: "Kubernetes",
  recognition: {
    programs: /^(?:kubelet|hyperkube|kube-[a-z-]+|microk8s\.daemon-(?:kubel\w+|apiserver))$/,
    loggers: [],
    ports: [],
    words: ["kube", "kubelet"],
    phrases:
      /kubelet|kubeadm|feature gate|execution phase|default-scheduler|\bpod\b|k8s\.io|\bk3s\b|rke2|rancher|kubernetes|agent configuration|PLEG|ErrImage|ImagePull|local etcd|data store connection|get CA certs|memory cgroup|low on resource|flannel|\/registry\//i,
  },
  tables: ["kubernetes", "processes"],
  // It has no raft of its own: what it logs of one is etcd's.
  raft: etcd.raft,
  traits: {
    serves: "api-server",
    runsOn: "etcd",
    hasNoRaft: true,
    runsPods: true,
    noticesLostLeaderWithin: etcd.traits.noticesLostLeaderWithin,
  },
  commands: {
    ...etcd.commands,
    describeNode: (name) => sh`kubectl describe node ${name}`,
    describeWorkload: (pod) => sh`kubectl describe pod ${pod}`,
    taskOutput: (pod, container) => sh`kubectl logs --previous ${container ? sh`--container=${container}` : []} ${pod}`,
  },
  advice: {
    ...etcd.advice,
    workloads: { group: "pod", task: "Container", nodeDown: "not ready" },
    lease: {
      name: "leader lease",
      store: "etcd or the API server",
      check:
        "Look at etcd's and the API server's latency at that time. The process exits on purpose when it loses its lease.",
    },
  },
});
