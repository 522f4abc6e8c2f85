// Searching the names of the steps and stages, and the IR after each.

// A pattern that finds `query` literally, in either case, and without the space around it.
function searchPattern(query) {
  query = query.trim();
  return query ? new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi") : null;
}

// One query's results, which come in a listing at a time, so that typing and scrolling go on.
class Search {
  constructor(query, chosen) {
    this.pattern = searchPattern(query);
    this.chosen = chosen;
    this.counts = [];
  }

  async count(listing) {
    const [lines, { from, to }] = await Promise.all([linesOf(listing), partOf(listing, this.chosen)]);
    const unspelled = [...(await unspelledMatches(listing, lines, this.pattern))];
    this.counts[listing] =
      (lines.slice(from, to).join("\n").match(this.pattern)?.length ?? 0) +
      sum(unspelled.map(([line, names]) => (from <= line && line < to ? names.length : 0)));
  }

  finds(name) {
    return this.pattern !== null && name.search(this.pattern) >= 0;
  }

  // A pass inside a host's pipeline goes by its own name, unless the query is a path to it.
  isNamed(index) {
    const step = steps[index];
    return index > 0 && this.finds(this.pattern?.source.includes("/") ? step.label : titleOf(step));
  }

  // Whether a step is the first of a stage that matches. A host's pipeline has a row of its own.
  opensStage(index) {
    const [old, now] = [steps[index - 1]?.stages ?? [], steps[index].stages];
    const first = now.findIndex((name, depth) => name !== old[depth]);
    const isPipeline = (name) => steps.some((step) => step.inside && step.label === name);
    return first >= 0 && now.slice(first).some((name) => this.finds(name) && !isPipeline(name));
  }

  // How many matches a step adds. Those of the input count as added.
  gain(index) {
    const { before, after } = steps[index];
    return this.counts[after] - (index ? this.counts[before] : 0) || 0;
  }

  marks(index) {
    return this.isNamed(index) || this.opensStage(index) || this.gain(index) !== 0;
  }

  // Where Enter leads from `start`: the next marked step, or -1. If `mayStay`, a step that shows a
  // match is good enough to stay at.
  next(start, direction, mayStay) {
    if (mayStay && (this.marks(start) || this.counts[steps[start].after] > 0)) return start;
    for (let distance = 1; distance <= steps.length; distance++) {
      const index = (start + direction * distance + steps.length) % steps.length;
      if (this.marks(index)) return index;
    }
    return -1;
  }
}
