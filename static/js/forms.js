// Filters, ticked rows, dialogs and the phone's menu.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

// A time is typed in the reader's zone, and sent in UTC.
for (const input of all("[data-moment]")) {
  const sent = input.form.elements[input.dataset.moment];
  if (sent.value) {
    const moment = new Date(sent.value);
    input.value = new Date(moment - moment.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
  }
  input.addEventListener("input", () => (sent.value = input.value && new Date(input.value).toISOString()));
}

on("click", "[data-last-hours]", ({ form, dataset }) => {
  form.elements.from.value = new Date(Date.now() - dataset.lastHours * 3_600_000).toISOString();
  form.elements.to.value = "";
  form.requestSubmit();
});

for (const form of all("[data-filters]")) {
  form.addEventListener("formdata", ({ formData }) => {
    for (const [name, value] of [...formData]) if (!value) formData.delete(name);
  });
}

document.addEventListener("click", (event) => {
  for (const picker of all(".picker[open]")) picker.open = picker.contains(event.target);
});

on("keydown", ".picker[open]", (picker, event) => {
  if (event.key !== "Escape") return;
  picker.open = false;
  picker.querySelector("summary").focus();
});

function countTicked() {
  const bar = document.getElementById("ticked");
  if (!bar) return;
  const count = all("[form=ticked]:checked:enabled").length;
  bar.hidden = !count;
  for (const label of all("[data-ticked]", bar)) label.textContent = `${count} ticked dead letter${count === 1 ? "" : "s"}`;
}

on("change", "[data-tick-all]", (master) => all("[form=ticked]:enabled").forEach((box) => (box.checked = master.checked)));
for (const name of ["change", "live:shown"]) document.addEventListener(name, countTicked);

on("change", "[data-saves-to]", (form) => htmx.ajax("POST", form.dataset.savesTo, { values: new FormData(form) }));

on("click", "[data-open]", ({ dataset }) => {
  const dialog = document.getElementById(dataset.open);
  if (dataset.action) {
    dialog.querySelector("form").action = dataset.action;
    dialog.querySelector("[data-subject]").textContent = dataset.subject;
  }
  dialog.showModal();
});

on("click", "[data-close]", (button) => button.closest("dialog").close());

// The dialog closes only once its action has worked, so that a refusal loses nothing that was typed.
on("submit", "[data-stay]", (form, event) => {
  event.preventDefault();
  htmx.ajax("POST", form.action, { source: form });
});
on("announce", "[data-stay]", (form) => {
  form.closest("dialog").close();
  form.reset();
});

on("click", ".menu", (button) => (button.ariaExpanded = button.ariaExpanded !== "true"));
