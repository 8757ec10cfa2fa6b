// Shows each time in the reader's zone, and names that zone, to the server too. The server's UTC stays in the title.

import { dateFormat } from "./i18n.js";

const clock = { hour: "2-digit", minute: "2-digit" };
const day = { day: "numeric", month: "short" };
const formats = {
  today: dateFormat(clock),
  short: dateFormat({ ...day, ...clock }),
  full: dateFormat({ ...day, ...clock, second: "2-digit" }),
  otherYear: dateFormat({ ...day, ...clock, year: "numeric" }),
};

function elapsed(since) {
  const seconds = Math.max(0, Math.floor((Date.now() - since) / 1000));
  const two = (number) => String(number).padStart(2, "0");
  return `${Math.floor(seconds / 3600)}:${two(Math.floor(seconds / 60) % 60)}:${two(seconds % 60)}`;
}

function spell(moment, style) {
  const now = new Date();
  if (style === "elapsed") return elapsed(moment);
  if (Math.abs(now - moment) > 180 * 86_400_000) return formats.otherYear.format(moment);
  const today = style === "short" && moment.toDateString() === now.toDateString();
  return formats[today ? "today" : style].format(moment);
}

function localise(root, selector = "time[data-style]") {
  for (const time of root.querySelectorAll(selector)) {
    time.textContent = spell(new Date(time.dateTime), time.dataset.style);
  }
}

localise(document);
document.addEventListener("live:arrived", (event) => localise(event.detail));
document.addEventListener("htmx:load", (event) => localise(event.target));
setInterval(() => localise(document, "time[data-style=elapsed]"), 1000);

const zone = formats.full.resolvedOptions().timeZone;
for (const label of document.querySelectorAll("[data-zone]")) label.textContent = zone.replaceAll("_", " ");
const root = new URL("../../..", import.meta.url).pathname;
// A report's month begins at the reader's midnight, so the server must know the zone.
document.cookie = `hookwatch_zone=${encodeURIComponent(zone)}; path=${root}; max-age=31536000; samesite=lax${location.protocol === "https:" ? "; secure" : ""}`;
