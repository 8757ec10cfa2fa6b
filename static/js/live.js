// Refreshes each `data-live` region, without ever taking something away from the reader.
//
//   data-row     a row: while the pointer or the focus is on one, or text is selected, no row is added, removed or moved
//   data-always  refreshed even then, as the rows themselves are
//   data-keep    its content is left alone
//   data-pinned  the rows to ask for again, so that each stays put while its state changes

const TIMEOUT = 15_000;
const states = new WeakMap();
const offline = document.getElementById("offline");
let lastContact = new Date();

const morphOptions = {
  callbacks: {
    beforeNodeMorphed: (old, next) =>
      old instanceof Text ? old.data === next.data || !isSelected(old) : !(old.dataset?.keep !== undefined && old.id === next.id),
    beforeAttributeUpdated: (name, element) => !belongsToReader(name, element),
  },
};

function belongsToReader(attribute, element) {
  if (attribute === "value") return element.matches("input:not([type=hidden]), textarea, select");
  if (attribute === "class") return element.matches(".working, .htmx-request");
  if (attribute === "aria-current") return element.matches("[data-row]");
  return ["open", "checked", "tabindex"].includes(attribute);
}

function stateOf(region) {
  if (!states.has(region)) states.set(region, { at: Date.now(), busy: false, again: false });
  return states.get(region);
}

function rowIds(root) {
  return [...root.querySelectorAll("[data-row]")].map((row) => row.id).join();
}

function isInUse(region) {
  const pointing = matchMedia("(hover: hover)").matches && region.querySelector(":is(tr, li)[data-row]:hover");
  return pointing || region.querySelector("[data-row]:focus-visible, tr[data-row] :focus-visible");
}

function isSelected(node) {
  const selection = getSelection();
  return selection.toString().trim() !== "" && selection.containsNode(node, true);
}

// Returns whether anything was held back.
function show(region, next) {
  const focusedRow = document.activeElement.closest("[data-row]");
  const held = rowIds(region) !== rowIds(next) && Boolean(isInUse(region) || isSelected(region));
  if (held) {
    if (!next.querySelector(".all-clear")) region.querySelectorAll(".all-clear").forEach((claim) => claim.remove());
    for (const part of region.querySelectorAll("[data-row], [data-always]")) {
      const newer = next.getElementById(part.id);
      if (newer) Idiomorph.morph(part, newer, morphOptions);
    }
  } else {
    Idiomorph.morph(region, [...next.childNodes], { ...morphOptions, morphStyle: "innerHTML" });
  }
  htmx.process(region);
  if (focusedRow?.isConnected && document.activeElement === document.body) {
    // The button that had the focus is gone, so its row takes over.
    focusedRow.tabIndex = -1;
    focusedRow.focus({ preventScroll: true });
  }
  return held;
}

function showHeld(region, held) {
  const id = `held-${region.id}`;
  document.getElementById(id)?.remove();
  if (!held) return;
  const note = Object.assign(document.createElement("p"), { id, className: "notice" });
  note.textContent = "Newer data is held back while you point at a row or select text.";
  note.ariaHidden = "true";
  document.getElementById("toasts").append(note);
}

function showContact(reached) {
  if (reached) lastContact = new Date();
  const lost = [...document.querySelectorAll("[data-live]")].some((region) => stateOf(region).failed);
  if (lost && offline.hidden) {
    offline.textContent = `Hookwatch is not answering. This page is from ${lastContact.toLocaleTimeString()}, and may be out of date.`;
  }
  offline.hidden = !lost;
  document.body.classList.toggle("offline", lost);
}

async function load(region) {
  const address = region.dataset.live;
  const url = new URL(address, location.href);
  const pinned = region.querySelector("[data-pinned]");
  if (pinned) url.searchParams.set("rows", pinned.dataset.pinned);
  const headers = { "HX-Request": "true", "HX-Current-URL": location.href };
  const reply = await fetch(url, { headers, signal: AbortSignal.timeout(TIMEOUT) });
  if (reply.headers.has("HX-Redirect")) return location.assign(reply.headers.get("HX-Redirect"));
  if (!reply.ok) throw new Error(reply.statusText);
  const template = document.createElement("template");
  template.innerHTML = await reply.text();
  if (region.dataset.live !== address) return;
  document.dispatchEvent(new CustomEvent("live:arrived", { detail: template.content }));
  showHeld(region, show(region, template.content));
  document.dispatchEvent(new CustomEvent("live:shown", { detail: region }));
}

async function refresh(region) {
  const state = stateOf(region);
  if (state.busy) return void (state.again = true);
  state.busy = true;
  const started = Date.now();
  state.failed = await load(region).then(() => false, () => true);
  // A page that is slow to make is asked for less often.
  Object.assign(state, { busy: false, at: Date.now() + (state.failed ? 0 : 4 * (Date.now() - started)) });
  showContact(!state.failed);
  if (state.again) {
    state.again = false;
    refresh(region);
  }
}

function refreshAll(onlyDue) {
  if (document.hidden) return;
  for (const region of document.querySelectorAll("[data-live]")) {
    const state = stateOf(region);
    const due = !state.busy && Date.now() - state.at >= 1000 * (region.dataset.every ?? 4);
    if (due || !onlyDue) refresh(region);
  }
}

setInterval(() => refreshAll(true), 250);
for (const name of ["visibilitychange", "live:refresh"]) document.addEventListener(name, () => refreshAll(false));
addEventListener("pageshow", (event) => event.persisted && location.reload());
