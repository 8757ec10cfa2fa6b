// After Back or Forward, a page shows what the server says now.

import { all } from "./dom.js";

// A browser fills fields in again by their position, so a tick or a role could land on another row.
// Pasted text belongs to no row, and is worth getting back.
function forbidRestoring(root) {
  for (const field of all(":is(input, select):not([autocomplete])", root)) field.autocomplete = "off";
}

forbidRestoring(document);
document.addEventListener("live:arrived", (event) => forbidRestoring(event.detail));
addEventListener("pageshow", (event) => event.persisted && location.reload());
