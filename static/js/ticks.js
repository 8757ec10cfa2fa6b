// The ticked dead letters, and the bar that acts on them.

import { all, on } from "./dom.js";

function countTicked() {
  const bar = document.getElementById("ticked");
  if (!bar) return;
  // Or the tick would count again, unasked, if its row were reopened.
  for (const box of all("[form=ticked]:checked:disabled")) box.checked = false;
  const count = all("[form=ticked]:checked").length;
  bar.hidden = !count;
  for (const label of all("[data-ticked]", bar)) label.textContent = `${count} ticked dead letter${count === 1 ? "" : "s"}`;
}

on("change", "[data-tick-all]", (master) => all("[form=ticked]:enabled").forEach((box) => (box.checked = master.checked)));
for (const name of ["change", "live:shown"]) document.addEventListener(name, countTicked);
