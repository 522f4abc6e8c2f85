// Taking the whole IR after a step out of the page.

// The text, and what it lacks, which a comment on its first line says too.
async function wholeIR(step) {
  const { uncut, cut, elided } = report.listings[step.after];
  const lines = Object.assign(await linesOf(step.after), await unpack(uncut));
  const lacks = [
    elided && `the values of ${plural(elided, "constant")} were left out`,
    cut && `${plural(cut, "enormous line")} had to be cut short`,
  ].filter(Boolean).join(", and ");
  const comment = lacks && `// From a report of mlir-passes: ${lacks}.\n`;
  return { text: `${comment}${lines.join("\n")}\n`, summary: plural(lines.length, "line") + (lacks && `; ${lacks}`) };
}

const copyIR = latestOnly(byId("copy"), async (_, index) => {
  const { text, summary } = await wholeIR(steps[index]);
  try {
    await navigator.clipboard.writeText(text);
    announce(`Copied ${summary}.`);
  } catch {
    announce("The browser does not let this page use the clipboard. Use Download instead.");
  }
});

const downloadIR = latestOnly(byId("download"), async (_, index) => {
  const { text, summary } = await wholeIR(steps[index]);
  const name = titleOf(steps[index]).match(/\w+/g)?.join("-").slice(0, 100).toLowerCase() ?? "step";
  const link = element("a");
  link.download = `${String(index).padStart(3, "0")}-${name}.mlir`;
  link.href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  announce(`Saved ${link.download}, ${summary}.`);
});
