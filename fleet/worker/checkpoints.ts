// A partition's checkpoints are named documents in the same partition of a compacted topic, cut to fit any broker.
import type { ZodType } from "zod";
import { InputError } from "../../support/errors.js";
import { getOrAdd } from "../../support/collections.js";
import { boundsOfOne, fetchOne, type KafkaClient, type OutgoingRecord } from "../client/client.js";

const CHECKPOINT_FORMAT = 1;
/** A character takes at most three bytes. */
const PIECE_CHARACTERS = 128 << 10;

/** They stay text, for the reason given at `detachRecord`. None ends within a surrogate pair. */
function piecesOfDocument(text: string): string[] {
  const pieces: string[] = [];
  for (let start = 0; start < text.length;) {
    const most = start + PIECE_CHARACTERS;
    const end = (text.codePointAt(most - 1) ?? 0) > 0xffff ? most - 1 : most;
    pieces.push(text.slice(start, end));
    start = end;
  }
  return pieces;
}

/** Old engines are many and seldom wanted, so they stay in the topic until one is. Each is written only once. */
const isReadOnDemand = (name: string): boolean => name.startsWith("earlier-");

interface Piece {
  name: string;
  number: number;
  offset: number;
  value: Buffer | null;
}

export class Checkpoints {
  /** How many pieces each document has in the topic. */
  private readonly pieces = new Map<string, number>();
  /** Of the documents that are read on demand: none of its pieces is before this. */
  private readonly offsets = new Map<string, number>();
  private unlocated: string[] = [];

  constructor(
    private readonly topic: string,
    private readonly partition: number,
  ) {}

  /** All but those that are read on demand. Call it once every other writer is fenced. */
  async read(client: KafkaClient): Promise<Map<string, string>> {
    const documents = new Map<string, Buffer[]>();
    for await (const { name, number, offset, value } of this.piecesFrom(client, 0)) {
      const pieces = getOrAdd(documents, name, () => []);
      // A copy, or it would keep its whole batch in memory.
      if (value) pieces[number] = isReadOnDemand(name) ? Buffer.alloc(0) : Buffer.from(value);
      else pieces.length = Math.min(pieces.length, number);
      if (pieces.length === 0) this.offsets.delete(name);
      else if (isReadOnDemand(name) && !this.offsets.has(name)) this.offsets.set(name, offset);
    }
    const found = [...documents].filter(([, pieces]) => pieces.length > 0);
    for (const [name, pieces] of found) this.pieces.set(name, pieces.length);
    return new Map(found.flatMap(([name, pieces]) => (isReadOnDemand(name) ? [] : [[name, this.join(name, pieces)]])));
  }

  /** Undefined if the topic does not have it whole. */
  async readOnDemand(client: KafkaClient, name: string): Promise<string | undefined> {
    const offset = this.offsets.get(name);
    if (offset === undefined) return undefined;
    const pieces: Buffer[] = [];
    for await (const piece of this.piecesFrom(client, offset)) {
      if (piece.name === name && piece.value && piece.number === pieces.length) pieces.push(piece.value);
      if (pieces.length === this.pieces.get(name)) return this.join(name, pieces);
    }
    return undefined;
  }

  /** Call it before committing what `write` has returned. */
  async locate(client: KafkaClient): Promise<void> {
    if (this.unlocated.length === 0) return;
    const { end } = await boundsOfOne(client, this.topic, this.partition);
    for (const name of this.unlocated) this.offsets.set(name, end);
    this.unlocated = [];
  }

  /** The records that replace a document, or without one delete it. They belong in one transaction. */
  write(name: string, document = ""): OutgoingRecord[] {
    const { topic, partition } = this;
    const texts = piecesOfDocument(document);
    const count = texts.length;
    const length = Math.max(count, this.pieces.get(name) ?? 0);
    if (count > 0) this.pieces.set(name, count);
    else this.pieces.delete(name);
    this.offsets.delete(name);
    if (count > 0 && isReadOnDemand(name)) this.unlocated.push(name);
    return Array.from({ length }, (_, n) => ({
      topic,
      partition,
      key: `${n}/${name}`,
      value: texts[n] ?? null,
      headers: { format: String(CHECKPOINT_FORMAT) },
    }));
  }

  parse<Document>(name: string, document: string, schema: ZodType<Document>): Document {
    try {
      return schema.parse(JSON.parse(document));
    } catch {
      throw this.damaged(`${JSON.stringify(name)} cannot be read`);
    }
  }

  private async *piecesFrom(client: KafkaClient, first: number): AsyncIterable<Piece> {
    const { topic, partition } = this;
    const { start, end } = await boundsOfOne(client, topic, partition);
    for (let at = Math.max(start, first); at < end;) {
      const { records, unreadable, next } = await fetchOne(client, { topic, partition, offset: at }, 200);
      if (unreadable[0]) throw this.damaged(unreadable[0].reason);
      for (const { key, value, headers, offset } of records) {
        if (Number(headers.format) > CHECKPOINT_FORMAT)
          throw new InputError(`partition ${partition} of ${topic} was written by a newer quorumscope; upgrade`);
        const [, number, name] = /^(\d+)\/(.*)$/s.exec(String(key)) ?? [];
        if (name !== undefined) yield { name, number: Number(number), offset, value };
      }
      at = next;
    }
  }

  private join(name: string, pieces: Buffer[]): string {
    if ([...pieces].some((piece) => !piece)) throw this.damaged(`${JSON.stringify(name)} lacks a piece`);
    return Buffer.concat(pieces).toString();
  }

  private damaged(cause: string): InputError {
    return new InputError(`the checkpoint in partition ${this.partition} of ${this.topic} is damaged: ${cause}`);
  }
}
