import { crc32, deflateRawSync } from "node:zlib";
import protobuf from "protobufjs";
import { pack } from "tar-stream";

export async function tar(files) {
  const archive = pack();
  for (const [name, content] of Object.entries(files)) archive.entry({ name }, content);
  archive.finalize();
  const chunks = [];
  for await (const chunk of archive) chunks.push(chunk);
  return Buffer.concat(chunks);
}

/** Little-endian fields, each a [bytes, value]. */
function fields(...values) {
  return Buffer.from(
    values.flatMap(([size, value]) => Array.from({ length: size }, (_, n) => Math.floor(value / 256 ** n) % 256)),
  );
}

export function zip(files) {
  const [entries, index] = [[], []];
  let offset = 0;
  for (const [name, content] of Object.entries(files)) {
    const [path, plain] = [Buffer.from(name), Buffer.from(content)];
    const packed = deflateRawSync(plain);
    const header = fields(
      [2, 20],
      [2, 0],
      [2, 8],
      [2, 0],
      [2, 0x5821],
      [4, crc32(plain)],
      [4, packed.length],
      [4, plain.length],
      [2, path.length],
      [2, 0],
    );
    index.push(Buffer.concat([fields([4, 0x02014b50], [2, 20]), header, fields([10, 0], [4, offset]), path]));
    entries.push(Buffer.concat([fields([4, 0x04034b50]), header, path, packed]));
    offset += entries.at(-1).length;
  }
  const directory = Buffer.concat(index);
  const end = fields(
    [4, 0x06054b50],
    [4, 0],
    [2, index.length],
    [2, index.length],
    [4, directory.length],
    [4, offset],
    [2, 0],
  );
  return Buffer.concat([...entries, directory, end]);
}

const ZSTD_BLOCK = 1 << 17;

function zstdFrame(blocks) {
  const framed = blocks.flatMap(({ type, size, bytes }, n) => [
    fields([3, size * 8 + type * 2 + Number(n === blocks.length - 1)]),
    bytes,
  ]);
  return Buffer.concat([fields([4, 0xfd2fb528], [1, 0], [1, 0x38]), ...framed]);
}

/** A zstd frame of uncompressed blocks. */
export function zstd(text) {
  const bytes = Buffer.from(text);
  const blocks = Array.from({ length: Math.ceil(bytes.length / ZSTD_BLOCK) }, (_, n) =>
    bytes.subarray(n * ZSTD_BLOCK, (n + 1) * ZSTD_BLOCK),
  );
  return zstdFrame(blocks.map((block) => ({ type: 0, size: block.length, bytes: block })));
}

/** Four bytes for each 128 KiB of one letter. */
export function zstdBomb(blocks) {
  return zstdFrame(Array.from({ length: blocks }, () => ({ type: 1, size: ZSTD_BLOCK, bytes: Buffer.from("a") })));
}

/** A length-delimited protobuf field, built without the decoders' own schemas. */
export const field = (number, ...parts) =>
  protobuf.Writer.create()
    .uint32((number << 3) | 2)
    .bytes(Buffer.concat(parts.map((part) => Buffer.from(part))))
    .finish();
