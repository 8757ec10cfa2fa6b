// The filter bar, and the times that are typed into it.

import { all, on } from "./dom.js";
import { _ } from "./i18n.js";

// A time is typed in the reader's zone, and sent in UTC by a hidden field.
const sentBy = (input) => input.form.elements[input.dataset.moment];

function setMoment(input, utc) {
  const moment = new Date(utc);
  sentBy(input).value = utc;
  input.value = utc && new Date(moment - moment.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

function checkPeriod(form) {
  const { from, to } = form.elements;
  const backwards = from?.value && to?.value && new Date(from.value) >= new Date(to.value);
  form.querySelector("[data-moment=to]")?.setCustomValidity(backwards ? _("“To” must be later than “From”.") : "");
}

for (const input of all("[data-moment]")) setMoment(input, sentBy(input).value);

on("input", "[data-moment]", (input) => {
  sentBy(input).value = input.value && new Date(input.value).toISOString();
  checkPeriod(input.form);
});

on("click", "[data-last-hours]", ({ form, dataset }) => {
  setMoment(form.querySelector("[data-moment=from]"), new Date(Date.now() - dataset.lastHours * 3_600_000).toISOString());
  setMoment(form.querySelector("[data-moment=to]"), "");
  checkPeriod(form);
  form.requestSubmit();
});

on("click", ".filter-toggle", (button) => button.setAttribute("aria-expanded", button.getAttribute("aria-expanded") !== "true"));

// An empty field stays out of the URL.
on("formdata", "[data-filters]", (_form, { formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});
