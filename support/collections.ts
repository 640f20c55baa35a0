export function getOrAdd<Key, Value>(map: Map<Key, Value>, key: Key, create: () => Value): Value {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = create()));
  return value;
}

export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) getOrAdd(groups, keyOf(item), () => []).push(item);
  return groups;
}

export function unique<Item>(items: Iterable<Item>): Item[] {
  return [...new Set(items)];
}

/** `sorted` itself, if it has them all, as it mostly does. */
export function sortedUnion(sorted: string[] | undefined, more: string[]): string[] {
  if (sorted && more.every((item) => sorted.includes(item))) return sorted;
  return unique([...(sorted ?? []), ...more]).sort();
}

export function overlaps<Item>(a: ReadonlySet<Item>, b: ReadonlySet<Item>): boolean {
  if (a.size > b.size) return overlaps(b, a);
  for (const item of a) if (b.has(item)) return true;
  return false;
}

/** Both are known, and they have nothing in common. */
export function disagree<Item>(a: ReadonlySet<Item>, b: ReadonlySet<Item>): boolean {
  return a.size > 0 && b.size > 0 && !overlaps(a, b);
}

export function addAll<Item>(into: Set<Item>, items: Iterable<Item>): void {
  for (const item of items) into.add(item);
}

/** An order that does not depend on the machine's locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** Calls `make` the first time that its value is asked for. */
export function once<Value>(make: () => Value): () => Value {
  let made: { value: Value } | undefined;
  return () => {
    made ??= { value: make() };
    return made.value;
  };
}

export type PlainObject = Record<string, unknown>;

export function isFields(value: unknown): value is PlainObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
