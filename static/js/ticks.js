// The ticked dead letters, and the bar that acts on them.

import { all, on } from "./dom.js";
import { ngettext } from "./i18n.js";

const labels = {
  redeliver: (count) => ngettext("Redeliver %(num)s selected dead letter…", "Redeliver %(num)s selected dead letters…", count),
  replay: (count) => ngettext("Replay %(num)s selected dead letter…", "Replay %(num)s selected dead letters…", count),
  dismiss: (count) => ngettext("Dismiss %(num)s selected dead letter…", "Dismiss %(num)s selected dead letters…", count),
};

function countTicked() {
  const bar = document.getElementById("ticked");
  if (!bar) return;
  // Or the tick would count again, unasked, if its row were reopened.
  for (const box of all("[form=ticked]:checked:disabled")) box.checked = false;
  const count = all("[form=ticked]:checked").length;
  bar.hidden = !count;
  for (const button of all("button[name=purpose]", bar)) button.textContent = labels[button.value](count);
}

on("change", "[data-tick-all]", (master) => all("[form=ticked]:enabled").forEach((box) => (box.checked = master.checked)));
for (const name of ["change", "live:shown"]) document.addEventListener(name, countTicked);
