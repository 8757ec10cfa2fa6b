// Every action shows that it is working, then its result.

const toasts = document.getElementById("toasts");

function toast(message, tone) {
  if (!message || !toasts) return;
  const note = Object.assign(document.createElement("p"), { className: `notice ${tone}`, textContent: message });
  note.addEventListener("click", () => note.remove());
  toasts.append(note);
  setTimeout(() => note.remove(), tone === "bad" ? 15_000 : 4000);
}

// The second half of a double click could land on whichever button has taken the first one's place.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});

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
document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  const ours = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  toast(ours ? xhr.responseText : `The request failed (${xhr.status}). Check whether it took effect.`, "bad");
});
document.addEventListener("htmx:sendError", () => toast("Hookwatch did not answer. Check whether the action took effect.", "bad"));

// The clipboard needs https or localhost. Elsewhere the text is offered for copying by hand.
document.addEventListener("click", (event) => {
  const text = event.target.closest("[data-copy]")?.dataset.copy;
  if (text === undefined) return;
  const copied = navigator.clipboard?.writeText(text) ?? Promise.reject();
  copied.then(() => toast("Copied.", "good"), () => prompt("Copy this:", text));
});
