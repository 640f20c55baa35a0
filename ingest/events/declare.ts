import type { Field, Ref, Shape, ValuesOf } from "./fields.js";

/** How the parser, identity and the engine treat all events of a type. */
export interface EventTraits<Key = string, NumericKey = string, Values = object> {
  /**
   * It comes in floods, whose order means nothing. Those of one moment that agree in `peer` or `service`, and in the
   * fields `by`, fold into the first. One with a larger `worst` is always kept. With `storms`, a moment of many lines
   * lasts a whole second.
   */
  fold?: { by?: Key[]; worst?: NumericKey; storms?: true };
  /** It is logged over and over while a state lasts, as are those that fold, so only the first is news. */
  recurs?: true;
  /** Once it has gone on for a while, the engine learns as much from one every few seconds. */
  isSparable?(this: void, event: Values): boolean;
  /** The check or service that it is about, if saying the same of that once more changes no state. */
  restates?(this: void, event: Values): string | undefined;
  /** Without a timestamp it takes that of the next line, as a banner does, and not that of the last, as a panic does. */
  precedesItsLines?: true;
  /** The nodes that it names are raft servers. */
  raft?: true;
  /** `self.address` is the node's raft address, not just one of its machine's. */
  ownAddress?: true;
  /** The nodes that it names come and go, so a server may forget them. */
  transientPeers?: true;
  /** Clocks and leaders are matched up by when it happened, so identity needs more than the first of its kind. */
  landmark?: true;
  /** Fields, beside the nodes that it names, from which identity is learned. */
  identifies?: Key[];
  /** It is routine, and about its own node's services or tasks. Its order among other nodes' such events means nothing. */
  ownNodeOnly?: true;
  /** It can mean that its node has no leader. */
  reportsNoLeader?: true;
  /** A node lists its voters a line at a time. This comes `within` such a list, or always `ends` it. */
  voterList?: "within" | "ends";
}

export interface Declaration<Type extends string = string, Of extends Shape = Shape> {
  type: Type;
  shape: Of;
  traits: EventTraits & { harmlessWhenLate: boolean };
}

type NumericKeys<Of> = { [Key in keyof Of]: Of[Key] extends Field<number | undefined> ? Key : never }[keyof Of];
type TraitsFor<Of extends Shape> = NoInfer<EventTraits<keyof Of & string, NumericKeys<Of> & string, ValuesOf<Of>>>;

/** An event that sets a node's state. If it comes late, it would set that back, so it needs a replay. */
export function change<Type extends string, Of extends Shape>(
  type: Type,
  shape: Of,
  traits: TraitsFor<Of> = {},
): Declaration<Type, Of> {
  return { type, shape, traits: { ...traits, harmlessWhenLate: false } };
}

/** An event that only adds to a count, and so can be fed whenever it comes. */
export function symptom<Type extends string, Of extends Shape>(
  type: Type,
  shape: Of,
  traits: TraitsFor<Of> = {},
): Declaration<Type, Of> {
  return { type, shape, traits: { ...traits, harmlessWhenLate: true } };
}

/** `self` is what the line reveals about the node that wrote it. Durations are milliseconds. */
export type EventFrom<Declared> =
  Declared extends Declaration<infer Type, infer Of>
    ? ValuesOf<Of & { type: Field<Type>; self: Field<Ref | undefined> }>
    : never;
