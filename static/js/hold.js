// While the reader works in a list, no row of it is added, removed or moved. A few idle seconds end the hold.
//
// Only tables, and lists marked `data-steady`, are held. Their rows still change, as does all the rest of the page.

import { all } from "./dom.js";
import { _ } from "./i18n.js";

const IDLE = 3000;
const LISTS = "tbody, [data-steady]";
const STATUSES = ".badge, .notice, .finding, .status";
let lastUse = { element: null, at: 0 };

const use = (element) => (lastUse = { element, at: Date.now() });
const isIdle = () => Date.now() - lastUse.at > IDLE;

for (const type of ["pointermove", "pointerdown", "touchmove", "wheel", "keyup"]) {
  document.addEventListener(type, (event) => use(event.target), { passive: true });
}

export function holdsText(node) {
  return !isIdle() && !node.parentElement.closest(STATUSES) && getSelection().containsNode(node, true);
}

const rowIds = (list) => all("[data-row]", list).map((row) => row.id).join();

// Gives `next` the rows that the list has now, in their newer state. Returns whether that held anything back.
function holdList(list, next) {
  const newer = (row) => next.getElementById(row.id);
  const counterpart = all("[data-row]", list).map(newer).find(Boolean)?.closest(LISTS);
  if (!counterpart || rowIds(counterpart) === rowIds(list)) return false;
  const steady = list.cloneNode(true);
  for (const row of all("[data-row]", steady)) {
    if (newer(row)) row.replaceWith(newer(row));
    else row.classList.add("departed");
  }
  counterpart.replaceWith(steady);
  return true;
}

export function hold(region, next) {
  const inUse = !isIdle() && region.contains(lastUse.element) && lastUse.element.closest(LISTS);
  const held = inUse ? all(LISTS, region).filter((list) => holdList(list, next)) : [];
  showNote(`held-${region.id}`, held.length > 0);
}

function showNote(id, held) {
  document.getElementById(id)?.remove();
  if (!held) return;
  const note = Object.assign(document.createElement("p"), { id, className: "notice", ariaHidden: "true" });
  note.textContent = _("Newer rows will appear when you pause.");
  document.getElementById("toasts").append(note);
}
