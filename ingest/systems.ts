export const SYSTEMS = ["consul", "nomad", "vault", "etcd", "kubernetes"] as const;
