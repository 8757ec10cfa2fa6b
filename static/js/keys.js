// Keyboard shortcuts. They move and open; none changes anything at the provider.

// While the focus is in the panel, the current row is the one that the panel shows.
const currentRow = () => document.activeElement.closest("main [data-row]") ?? document.querySelector("main [data-row][aria-current]");
const open = (id) => document.getElementById(id)?.showModal();

function step(by) {
  const inTables = document.querySelectorAll("main [data-pinned] [data-row]");
  const rows = [...(inTables.length ? inTables : document.querySelectorAll("main :is(tr, li)[data-row]"))];
  const row = rows[Math.min(Math.max(rows.indexOf(currentRow()) + by, 0), rows.length - 1)];
  if (!row) return;
  row.tabIndex = -1;
  row.focus();
}

function search() {
  const box = document.querySelector("main [type=search]");
  if (box) box.focus();
  else open("go");
}

const shortcuts = {
  "/": search,
  "?": () => open("help"),
  j: () => step(1),
  k: () => step(-1),
  x: () => currentRow()?.querySelector(".tick input")?.click(),
};

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (document.querySelector("dialog[open]")) return;
  if ((event.ctrlKey || event.metaKey) && key.toLowerCase() === "k") {
    event.preventDefault();
    return open("go");
  }
  if (key === "Enter" && target.matches("[data-row]")) return target.querySelector("[data-panel], [data-opens]")?.click();
  const typing = target.matches("input:not([type=checkbox]), textarea, select");
  const off = document.documentElement.dataset.keys === "off";
  if (typing || off || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(shortcuts, key)) return;
  event.preventDefault();
  shortcuts[key]();
});
