// The report's data, and helpers for the scripts that follow. All share one scope.
// Text reaches the page only through text nodes, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const steps = report.steps;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

const number = (n) => n.toLocaleString("en-US");
const signed = (n) => `${n > 0 ? "+" : n < 0 ? "−" : "±"}${number(Math.abs(n))}`;
const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const sum = (values) => values.reduce((a, b) => a + b, 0);

function duration(seconds) {
  if (seconds >= 1) return `${seconds.toFixed(2)} s`;
  if (seconds < 5e-6) return "< 0.01 ms";
  return `${(seconds * 1e3).toFixed(seconds < 0.01 ? 2 : seconds < 0.1 ? 1 : 0)} ms`;
}

// A pass inside a host's pipeline goes by its own name, and the pipeline by its label.
const titleOf = (step) => (step.inside ? step.label : step.title);
const culprit = steps.findIndex((step) => step.failed);

// Runs slow work of which only the latest call counts. `work` gets a function that tells whether it
// has been overtaken, and `node` is marked as busy until the latest call has ended.
function latestOnly(node, work) {
  let latest = 0;
  return async (...args) => {
    const turn = ++latest;
    node.setAttribute("aria-busy", "true");
    try {
      await work(() => turn !== latest, ...args);
    } finally {
      if (turn === latest) node.setAttribute("aria-busy", "false");
    }
  };
}

function announce(text) {
  byId("notice").textContent = text;
}
