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
const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const sum = (values) => values.reduce((a, b) => a + b, 0);

function duration(seconds) {
  if (seconds >= 1) return `${seconds.toFixed(2)} s`;
  return `${(seconds * 1e3).toFixed(seconds < 0.01 ? 2 : seconds < 0.1 ? 1 : 0)} ms`;
}

// Listings and diffs stay compressed until they are looked at.
function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).text();
}

async function linesOf(listing) {
  return (await inflate(report.listings[listing].text)).split("\n");
}

// The first and the last-plus-one line of the chosen function, or of the whole listing.
async function extentOf(listing, chosen) {
  if (chosen === null) return [0, Infinity];
  return JSON.parse(await inflate(report.listings[listing].sections))[chosen] ?? [0, 0];
}
