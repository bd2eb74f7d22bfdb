import { element } from "./dom.js";

const keywords =
  "program const parameter central require enum neighborhood observe grid hexagonal boundary of function procedure " +
  "import init step view do end let var if then elif else for in while foreach with return break stop assert print " +
  "and or not div by";

const kinds = {
  comment: String.raw`//.*|/\*[^]*?(?:\*/|$)`,
  string: String.raw`"(?:[^"\\\n]|\\.)*"?`,
  number: String.raw`\b(?:true\b|false\b|\d\w*(?:\.\d\w*)?(?:(?<=[eE])[+-]\d+)?)`,
  keyword: String.raw`\b(?:${keywords.replaceAll(" ", "|")})\b`,
  type: String.raw`\b(?:bool|int|[uif]\d+)\b`,
  call: String.raw`\b\w+(?=\()`,
};
const tokens = new RegExp(
  `${Object.entries(kinds)
    .map(([kind, pattern]) => `(?<${kind}>${pattern})`)
    .join("|")}|\\w+`,
  "g",
);

// A longer text stays plain, so that typing in it stays quick.
const mostColoredLetters = 100_000;

/**
 * A rule's text as an element for each line.
 * @param {string} text
 */
export function highlighted(text) {
  const lines = [element("span")];
  /** @type {(part: string, className?: string) => void} */
  const add = (part, className) => {
    for (const [n, piece] of part.split("\n").entries()) {
      if (n > 0) lines.push(element("span"));
      if (piece) lines.at(-1)?.append(className ? element("span", { className }, piece) : piece);
    }
  };
  let done = 0;
  for (const { 0: token, index, groups = {} } of text.length > mostColoredLetters
    ? []
    : text.matchAll(tokens)) {
    const kind = Object.keys(groups).find((name) => groups[name] !== undefined);
    if (!kind) continue;
    add(text.slice(done, index));
    add(token, kind);
    done = index + token.length;
  }
  add(text.slice(done));
  return lines;
}
