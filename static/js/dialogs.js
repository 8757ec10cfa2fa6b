// Opens dialogs. One that acts on a row takes its target from the button that opened it.

import { on } from "./dom.js";

function showRefusal(form, message) {
  Object.assign(form.querySelector("[data-refusal]"), { textContent: message, hidden: !message });
}

// It keeps what the row showed at this moment, whatever a refresh does to the row behind it.
function aimAt(form, { action, subject, id, seen = "" }) {
  form.reset();
  form.setAttribute("action", action);
  form.elements.seen.value = seen;
  form.querySelector("[data-subject]").textContent = subject;
  form.querySelector("[data-subject-id]").textContent = id;
  showRefusal(form, "");
}

// A slow reply may find its dialog closed, or open for another row.
function isAwaitedBy(form, { pathInfo }) {
  return form.closest("dialog").open && pathInfo.requestPath === form.action;
}

on("click", "[data-open]", ({ dataset }) => {
  const dialog = document.getElementById(dataset.open);
  if (dataset.action) aimAt(dialog.querySelector("form"), dataset);
  dialog.showModal();
});

on("click", "[data-close]", (button) => button.closest("dialog").close());

// The dialog closes only once its action has worked, so that a refusal loses nothing that was typed.
on("submit", "[data-stay]", (form, event) => {
  event.preventDefault();
  htmx.ajax("POST", form.action, { source: form });
});

on("htmx:afterRequest", "[data-stay]", (form, { detail }) => {
  if (detail.successful && isAwaitedBy(form, detail)) form.closest("dialog").close();
});

on("action:failed", "[data-stay]", (form, event) => {
  if (!isAwaitedBy(form, event.detail)) return;
  event.preventDefault();
  showRefusal(form, event.detail.message);
});
