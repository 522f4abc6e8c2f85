// One line of IR as coloured text, with the words that changed and the search's matches marked.

const TOKEN = new RegExp(
  [
    /(?<value>[%^][\w$.-]+)/,
    /(?<symbol>@(?:[\w$.-]+|"(?:[^"\\]|\\.)*"))/,
    /(?<type>[!#][\w$.]+|(?:tensor|memref|vector|index|complex|[su]?i\d+|b?f\d+\w*)\b(?!\.)|(?<=<)[\d?]+x[\w?]*)/,
    /(?<op>[A-Za-z_]\w*\.[\w$.]+|(?:module|return|call)\b)/,
    /(?<literal>"(?:[^"\\]|\\.)*"|-?\d[\w.]*(?:[+-]\d+)?|(?:true|false)\b)/,
    /\w+|\s+|[^]/,
  ].map((part) => part.source).join("|"),
  "g",
);

function tokenize(line) {
  return Array.from(line.matchAll(TOKEN), (match) => ({
    text: match[0],
    kind: Object.keys(match.groups).find((kind) => match.groups[kind]) ?? "",
    changed: false,
  }));
}

// Marks the tokens outside a longest common subsequence. Names of values all count as equal.
function markChangedWords(oldTokens, newTokens) {
  const [a, b] = [oldTokens, newTokens].map((tokens) => tokens.filter((t) => t.text.trim()));
  if (a.length * b.length > 250000) return;
  const equal = (x, y) => x.text === y.text || (x.kind === "value" && y.kind === "value");
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] = equal(a[i], b[j])
        ? common[i + 1][j + 1] + 1
        : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  if (4 * common[0][0] < a.length + b.length) return; // Unrelated lines.
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (i < a.length && j < b.length && equal(a[i], b[j])) [i, j] = [i + 1, j + 1];
    else if (j === b.length || (i < a.length && common[i + 1][j] >= common[i][j + 1])) a[i++].changed = true;
    else b[j++].changed = true;
  }
}

function markOperands(tokens, positions) {
  const values = tokens.filter((token) => token.kind === "value");
  for (const position of positions) if (values[position]) values[position].changed = true;
}

function codeCell(line, tokens, className, pattern) {
  const cell = element("span", `code ${className}`);
  cell.style.setProperty("--hang", `${Math.min(line.search(/\S|$/), 24) + 4}ch`);
  const matches = pattern ? [...line.matchAll(pattern)] : [];
  let start = 0;
  for (const { text, kind, changed } of tokens) {
    const parts = [];
    let done = 0;
    for (const match of matches) {
      const from = Math.max(match.index - start, 0);
      const to = Math.min(match.index + match[0].length - start, text.length);
      if (from >= to) continue;
      parts.push(text.slice(done, from), element("mark", "", text.slice(from, to)));
      done = to;
    }
    parts.push(text.slice(done));
    if (kind || changed) cell.append(element("span", changed ? `${kind} word` : kind, ...parts));
    else cell.append(...parts);
    start += text.length;
  }
  cell.normalize();
  return cell;
}
