// A press on a shortened amount shows all its decimals.

import { on } from "./dom.js";

on("click", "[data-exact]", (button) => button.setAttribute("aria-pressed", button.getAttribute("aria-pressed") !== "true"));
