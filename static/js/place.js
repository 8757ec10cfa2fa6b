// Keeps what is being read at the same place on the screen, while the page grows or shrinks above it.

import { all } from "./dom.js";

const NEAR_THE_TOP = 50;

// At the top of a page the reader is waiting for news, which must not be scrolled out of sight.
const isScrolled = () => scrollY > NEAR_THE_TOP;

function isOnScreen(element) {
  const { top, height } = element.getBoundingClientRect();
  return height > 0 && top >= 0 && top < innerHeight;
}

// The best first. A button under the pointer always stays there, or a click could act on another row.
function anchors() {
  const aimedAt = matchMedia("(hover: hover)").matches ? all("main [data-row]:has(.button:is(button):hover)") : [];
  if (!isScrolled()) return aimedAt;
  const kinds = ["[data-row]:hover", "[data-row]:is(:focus-within, [aria-current])", "[data-row]", ":is(h2, p, [id])"];
  return [...aimedAt, ...kinds.flatMap((kind) => all(`main ${kind}`)).filter(isOnScreen)];
}

export function keepingPlace(change) {
  const before = anchors().map((element) => [element, element.getBoundingClientRect().top]);
  change();
  const [anchor, top] = before.find(([element]) => element.getClientRects().length) ?? [];
  const moved = anchor ? anchor.getBoundingClientRect().top - top : 0;
  if (Math.abs(moved) >= 1) scrollBy(0, moved);
}

const rowsOf = (root) => all("tr[data-row]", root);

// A list keeps its length until the reader is back at the top.
export const rowsToKeep = (region) => (isScrolled() ? rowsOf(region).length : 0);

// How many more rows to ask for, if the new ones in `next` have pushed a row that is on screen to an older page.
export function rowsPushedOff(region, next) {
  const last = rowsOf(region).findLast(isOnScreen);
  if (!isScrolled() || !last || next.getElementById(last.id) || !next.querySelector("[rel=next]")) return 0;
  return rowsOf(next).filter((row) => !document.getElementById(row.id)).length;
}
