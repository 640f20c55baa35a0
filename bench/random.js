/** A small seeded generator, so that every run measures the same files. */
export function seeded(seed) {
  const next = () => {
    seed = (Math.imul(seed, 1_664_525) + 1_013_904_223) >>> 0;
    return seed / 2 ** 32;
  };
  const below = (limit) => Math.floor(next() * limit);
  function hex(length) {
    let digits = "";
    while (digits.length < length) digits += "0123456789abcdef"[below(16)];
    return digits;
  }
  return {
    next,
    below,
    hex,
    pick: (items) => items[below(items.length)],
    uuid: () => [8, 4, 4, 4, 12].map(hex).join("-"),
  };
}
