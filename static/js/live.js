// Refreshes each `data-live` region from the URL in that attribute, every `data-every` seconds.
//
//   data-pinned     the rows to ask for again, so that each stays put while its state changes
//   data-elsewhere  a template in a reply, whose elements update those with the same ids outside the region

import { all } from "./dom.js";
import { hold } from "./hold.js";
import { _, dateFormat } from "./i18n.js";
import { merge } from "./merge.js";
import { keepingPlace, rowsPushedOff, rowsToKeep } from "./place.js";

const TIMEOUT = 15_000;
const states = new WeakMap();
const offline = document.getElementById("offline");

class Refused extends Error {}

const announce = (type, detail) => document.dispatchEvent(new CustomEvent(type, { detail }));

function stateOf(region) {
  if (!states.has(region)) states.set(region, { at: Date.now(), shownAt: new Date(), busy: false, again: false });
  return states.get(region);
}

function showContact() {
  const lost = all("[data-live]").map(stateOf).find((state) => state.failure);
  if (lost) {
    const why = lost.failure instanceof Refused ? lost.failure.message : _("Hookwatch is not answering.");
    const warning = _("%(why)s This page is from %(time)s, and may be out of date.", { why, time: dateFormat({ timeStyle: "medium" }).format(lost.shownAt) });
    if (offline.textContent !== warning) offline.textContent = warning;
  }
  if (offline.hidden !== !lost) keepingPlace(() => (offline.hidden = !lost));
  document.body.classList.toggle("offline", Boolean(lost));
}

// Gives nothing if the reply leads to another page, such as sign-in.
async function fetchContent(url, rows) {
  const headers = { "HX-Request": "true", "HX-Current-URL": location.href, "Hookwatch-Rows": rows };
  const reply = await fetch(url, { headers, signal: AbortSignal.timeout(TIMEOUT) });
  if (reply.headers.has("HX-Redirect")) return location.assign(reply.headers.get("HX-Redirect"));
  const text = await reply.text();
  if (reply.ok) return Object.assign(document.createElement("template"), { innerHTML: text }).content;
  const explained = reply.status < 500 && reply.headers.get("Content-Type")?.startsWith("text/plain");
  throw explained ? new Refused(text) : new Error(reply.statusText);
}

async function fetchRegion(region) {
  const url = new URL(region.dataset.live, location.href);
  const pinned = region.querySelector("[data-pinned]");
  if (pinned) url.searchParams.set("rows", pinned.dataset.pinned);
  const rows = rowsToKeep(region);
  const next = await fetchContent(url, rows);
  const more = next && rowsPushedOff(region, next);
  return more ? fetchContent(url, rows + more) : next;
}

function show(region, next) {
  for (const template of all("template[data-elsewhere]", next)) {
    template.remove();
    announce("live:arrived", template.content);
    for (const part of [...template.content.children]) merge(document.getElementById(part.id), part);
  }
  announce("live:arrived", next);
  hold(region, next);
  keepingPlace(() => merge(region, next));
  announce("live:shown", region);
}

async function load(region, state) {
  const address = region.dataset.live;
  const next = await fetchRegion(region);
  // A reply that was asked for before an action ended would seem to undo that action.
  if (!next || state.again || region.dataset.live !== address) return;
  show(region, next);
  state.shownAt = new Date();
}

async function refresh(region) {
  const state = stateOf(region);
  if (state.busy) return void (state.again = true);
  state.busy = true;
  const started = Date.now();
  state.failure = await load(region, state).catch((error) => error);
  // A page that is slow to make is asked for less often.
  Object.assign(state, { busy: false, at: Date.now() + (state.failure ? 0 : 4 * (Date.now() - started)) });
  showContact();
  if (state.again) {
    state.again = false;
    if (region.dataset.live) refresh(region);
  }
}

function refreshAll(onlyDue) {
  if (document.hidden) return;
  for (const region of all("[data-live]")) {
    const state = stateOf(region);
    const due = !state.busy && Date.now() - state.at >= 1000 * (region.dataset.every ?? 4);
    if (due || !onlyDue) refresh(region);
  }
}

all("[data-live]").forEach(stateOf);
setInterval(() => refreshAll(true), 250);
for (const name of ["visibilitychange", "live:refresh"]) document.addEventListener(name, () => refreshAll(false));
