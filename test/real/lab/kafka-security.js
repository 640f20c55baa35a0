import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePorts } from "./kafka.js";

const SECURITY = "org.apache.kafka.common.security";

/** Options for `startKafka` that add a listener for client certificates and one for SASL, and clients' settings for each. */
export async function securedListeners() {
  const folder = mkdtempSync(join(tmpdir(), "quorumscope-kafka-tls-"));
  const path = (name) => join(folder, name);
  const read = (name) => readFileSync(path(name), "utf8");
  function issue(name, ...more) {
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${name}`;
    const output = ["-keyout", `${name}.key`, "-out", `${name}.pem`];
    execFileSync("openssl", [...request.split(" "), ...output, ...more], { cwd: folder, stdio: "pipe" });
  }
  issue("ca");
  for (const name of ["broker", "client"])
    issue(name, "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=IP:127.0.0.1");
  const password = randomBytes(12).toString("hex");
  writeFileSync(path("password"), `${password}\n`);

  const [SSL, SASL_SSL] = await freePorts(2);
  const scram = `${SECURITY}.scram.ScramLoginModule required;`;
  const settings = {
    "ssl.keystore.type": "PEM",
    "ssl.keystore.key": read("broker.key"),
    "ssl.keystore.certificate.chain": read("broker.pem") + read("ca.pem"),
    "ssl.truststore.type": "PEM",
    "ssl.truststore.certificates": read("ca.pem"),
    "listener.name.ssl.ssl.client.auth": "required",
    "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
    "listener.name.sasl_ssl.plain.sasl.jaas.config": `${SECURITY}.plain.PlainLoginModule required user_shipper="${password}";`,
    "listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config": scram,
    "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": scram,
  };
  const format = [256, 512].flatMap((bits) => ["--add-scram", `SCRAM-SHA-${bits}=[name=shipper,password=${password}]`]);
  const caFile = path("ca.pem");
  return {
    options: { listeners: { SSL, SASL_SSL }, settings, format },
    withCertificate: {
      brokers: [`127.0.0.1:${SSL}`],
      tls: { caFile, certFile: path("client.pem"), keyFile: path("client.key") },
    },
    withPassword: (mechanism) => ({
      brokers: [`127.0.0.1:${SASL_SSL}`],
      tls: { caFile },
      sasl: { mechanism, username: "shipper", passwordFile: path("password") },
    }),
    remove: () => rmSync(folder, { recursive: true }),
  };
}
