// Every action shows that it is working, then its result.

import { _ } from "./i18n.js";

const toasts = document.getElementById("toasts");

function toast(message, tone) {
  if (!message || !toasts) return;
  const note = Object.assign(document.createElement("p"), { className: `notice ${tone}`, textContent: message });
  note.addEventListener("click", () => note.remove());
  toasts.append(note);
  setTimeout(() => note.remove(), tone === "bad" ? 15_000 : 4000);
}

// The second half of a double click could repeat an action, or land on whatever has taken the first one's place.
let firstClicked = null;
document.addEventListener("click", (event) => {
  const clicked = event.target.closest("button, a, tr");
  if (event.detail === 1) firstClicked = clicked;
  if (event.detail > 1 && clicked && (clicked !== firstClicked || clicked.matches("button, a"))) {
    event.preventDefault();
    event.stopPropagation();
  }
}, true);

// In the capture phase, so that declining stops htmx too.
document.addEventListener("submit", (event) => {
  const form = event.target;
  const busy = form.matches(".htmx-request") || form.querySelector(".working");
  if (busy || (form.dataset.confirm && !confirm(form.dataset.confirm))) {
    event.preventDefault();
    event.stopPropagation();
  }
}, true);

document.addEventListener("submit", (event) => {
  if (!event.defaultPrevented && event.target.method === "post") event.submitter?.classList.add("working");
});

document.addEventListener("announce", (event) => toast(event.detail.value, "good"));
document.addEventListener("htmx:afterRequest", () => document.dispatchEvent(new Event("live:refresh")));

// A dialog takes the failure of its own form, since a toast would appear behind it.
function showFailure({ target, detail: { pathInfo } }, message) {
  const failure = new CustomEvent("action:failed", { bubbles: true, cancelable: true, detail: { message, pathInfo } });
  if (target.dispatchEvent(failure)) toast(message, "bad");
}

document.addEventListener("htmx:responseError", (event) => {
  const { xhr } = event.detail;
  const ours = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  showFailure(event, ours ? xhr.responseText : _("The request failed (%(status)s). Check whether it took effect.", { status: xhr.status }));
});
document.addEventListener("htmx:sendError", (event) => showFailure(event, _("Hookwatch did not answer. Check whether the action took effect.")));

// The clipboard needs https or localhost. Elsewhere the text is offered for copying by hand.
document.addEventListener("click", (event) => {
  const text = event.target.closest("[data-copy]")?.dataset.copy;
  if (text === undefined) return;
  const copied = navigator.clipboard?.writeText(text) ?? Promise.reject();
  copied.then(() => toast(_("Copied."), "good"), () => prompt(_("Copy this:"), text));
});
