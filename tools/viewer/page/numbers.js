const whole = new Intl.NumberFormat("en-US");

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @param {number} count */
export const grouped = (count) => whole.format(count);

/**
 * "0.0123", "4500" or "4.66e13".
 * @param {number} value
 */
export function brief(value, digits = 3) {
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  return size >= 1e6 || (size > 0 && size < 1e-3)
    ? rounded.toExponential().replace("e+", "e")
    : String(rounded);
}

/**
 * A real to six digits. Any other value stays whole.
 * @param {string} text
 */
export const shortened = (text) => (/^-?\d+[.e]/.test(text) ? brief(Number(text), 6) : text);

/**
 * Enough digits to tell apart values of this size that lie `step` apart.
 * @param {number} size
 * @param {number} step
 */
export function digitsFor(size, step) {
  return clamp(Math.floor(Math.log10(size)) - Math.floor(Math.log10(step)) + 1 || 1, 1, 15);
}

/**
 * Up to about `count` round numbers of the range, a step of 1, 2 or 5 times a power of ten apart.
 * @param {Interval} range
 * @param {number} count
 * @returns {{value: number, text: string}[]}
 */
export function ticks([low, high], count, leastStep = 0) {
  const least = Math.max((high - low) / count, leastStep);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const digits = digitsFor(Math.max(Math.abs(low), Math.abs(high)), step);
  return Array.from({ length: count + 1 }, (_, n) => (Math.ceil(low / step) + n) * step)
    .filter((value) => value <= high)
    .map((value) => ({ value, text: brief(value, digits) }));
}
