// Following an operation through the steps: its lines are those that share an origin with it.

const originNames = unpack(report.origins);

// The numbers of each line's origins.
const originsOf = (listing) => unpack(report.listings[listing].origins);

// What is known of the followed origins, which comes in a listing at a time.
class Trail {
  constructor(names) {
    this.names = names;
    this.wanted = originNames.then((all) => new Set(names.map((name) => all.indexOf(name))));
    this.summaries = []; // For each listing, how many lines are on the trail, and what they say.
  }

  async linesIn(listing) {
    if (!this.names.length) return new Set();
    const [wanted, origins] = await Promise.all([this.wanted, originsOf(listing)]);
    return new Set(origins.flatMap((own, line) => (own.some((origin) => wanted.has(origin)) ? [line] : [])));
  }

  async count(listing) {
    const [found, lines] = await Promise.all([this.linesIn(listing), linesOf(listing)]);
    const text = [...found].map((line) => lines[line].trim().replace(/[%^][\w$.-]+/g, "%")).join("\n");
    this.summaries[listing] = { size: found.size, text };
  }

  // The number of lines after a step, if it is the input or the step changes them. Else null.
  sizeAfter(index) {
    const [old, now] = [steps[index].before, steps[index].after].map((listing) => this.summaries[listing]);
    return old && now && (index ? old.text !== now.text : now.size) ? now.size : null;
  }
}
