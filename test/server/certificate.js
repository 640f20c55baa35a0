import { generateKeyPairSync, sign } from "node:crypto";

function der(tag, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.from([tag, ...(body.length < 128 ? [] : [0x81]), body.length, ...body]);
}

const sequence = (...parts) => der(0x30, ...parts);
const ED25519 = sequence(der(6, [43, 101, 112]));
const LOCALHOST = sequence(der(0x31, sequence(der(6, [85, 4, 3]), der(12, "localhost"))));

/** The smallest X.509 certificate for localhost, so that the tests need no openssl and hold no key. */
export function selfSigned() {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const validity = sequence(der(23, "200101000000Z"), der(24, "99991231235959Z"));
  const subjectKey = publicKey.export({ type: "spki", format: "der" });
  const signed = sequence(der(2, [1]), ED25519, LOCALHOST, validity, LOCALHOST, subjectKey);
  const certificate = sequence(signed, ED25519, der(3, [0], sign(null, signed, privateKey)));
  return {
    cert: `-----BEGIN CERTIFICATE-----\n${certificate.toString("base64")}\n-----END CERTIFICATE-----\n`,
    key: privateKey.export({ type: "pkcs8", format: "pem" }),
  };
}
