import { binaryOf } from "./binaries.js";
import { DISK } from "./machine.js";

/** Creates a certificate authority, as `{ certificate, key }` in PEM. */
export async function createAuthority(lab) {
  const sandbox = await lab.newSandbox();
  await sandbox.shell(`mount -t tmpfs tmpfs ${DISK}`);
  await sandbox.run(nomadTls("ca", "create"));
  return {
    certificate: await sandbox.run(["cat", `${DISK}/nomad-agent-ca.pem`]),
    key: await sandbox.run(["cat", `${DISK}/nomad-agent-ca-key.pem`]),
  };
}

/** Agent settings for mutual TLS on RPC, with a certificate for `role` (server or client) that `issuer` signs. */
export function mutualTls({ role, issuer, trusted = issuer }) {
  return async (machine) => {
    await machine.writeFile(`${DISK}/nomad-agent-ca.pem`, issuer.certificate);
    await machine.writeFile(`${DISK}/nomad-agent-ca-key.pem`, issuer.key);
    await machine.writeFile(`${DISK}/trusted-ca.pem`, trusted.certificate);
    await machine.sandbox.run(nomadTls("cert", "create", `-${role}`));
    const tls = {
      rpc: true,
      verify_server_hostname: true,
      ca_file: `${DISK}/trusted-ca.pem`,
      cert_file: `${DISK}/global-${role}-nomad.pem`,
      key_file: `${DISK}/global-${role}-nomad-key.pem`,
    };
    return { tls };
  };
}

const nomadTls = (...args) => ["env", `--chdir=${DISK}`, binaryOf("nomad"), "tls", ...args];
