// The pickers, and the phone's menu.

import { all, on } from "./dom.js";

document.addEventListener("click", (event) => {
  for (const picker of all(".picker[open]")) picker.open = picker.contains(event.target);
});

// In the capture phase, so that the panel can tell that this Esc is taken.
document.addEventListener("keydown", (event) => {
  const picker = document.querySelector(".picker[open]");
  if (event.key !== "Escape" || !picker || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  picker.open = false;
  picker.querySelector("summary").focus();
}, true);

// The browser can point at a field's mistake only if the field can be seen.
on("invalid", ".picker", (picker) => (picker.open = true), { capture: true });

on("click", ".menu", (button) => (button.ariaExpanded = button.ariaExpanded !== "true"));
