// A secret stays masked until its reader asks to see it.

import { all, on } from "./dom.js";

on("click", "[data-unmask]", (button) => {
  for (const part of all("[data-masking]", button.closest(".handout"))) part.hidden = !part.hidden;
});
