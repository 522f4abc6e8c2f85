// Reading the stored states of the IR. They stay compressed until they are looked at.
// `listing` is an index in report.listings, and `chosen` one in report.functions, or null.

function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).text();
}

const unpack = async (base64) => JSON.parse(await inflate(base64));

async function linesOf(listing) {
  return (await inflate(report.listings[listing].text)).split("\n");
}

// The first and the last-plus-one line of the chosen function, or of the whole listing, and how
// many operations of each name it has.
async function partOf(listing, chosen) {
  const { ops, sections } = report.listings[listing];
  const [from, to, counts] = chosen === null ? [0, Infinity, ops] : ((await unpack(sections))[chosen] ?? [0, 0, []]);
  return { from, to, ops: new Map(counts), size: sum(counts.map(([, count]) => count)) };
}

// By how much each operation's count changed between two parts, the largest change first.
function opChanges(before, after) {
  const names = [...new Set([...before.ops.keys(), ...after.ops.keys()])].sort();
  return names
    .map((name) => [name, (after.ops.get(name) ?? 0) - (before.ops.get(name) ?? 0)])
    .filter(([, by]) => by)
    .sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
}

// For each line, the operations there that match only by a name that the text shortens or omits.
async function unspelledMatches(listing, lines, pattern) {
  const found = new Map();
  const count = (text) => text.match(pattern)?.length ?? 0;
  for (const [line, name, spelled] of pattern ? await unpack(report.listings[listing].unspelled) : []) {
    const text = spelled ? lines[line] : "";
    const full = text.replace(/^ *(?:%[^=]*= )?/, (start) => start + name.slice(0, name.length - (spelled ?? "").length));
    if (count(full) > count(text)) found.set(line, [...(found.get(line) ?? []), name]);
  }
  return found;
}
