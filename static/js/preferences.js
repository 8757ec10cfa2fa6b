// This browser's theme and shortcut choices. It runs before the first paint, so the theme does not flash.

for (const name of ["theme", "keys"]) document.documentElement.dataset[name] = localStorage.getItem(name) ?? "";

addEventListener("DOMContentLoaded", () => {
  for (const select of document.querySelectorAll("[data-preference]")) {
    const name = select.dataset.preference;
    select.value = document.documentElement.dataset[name];
    select.addEventListener("change", () => {
      localStorage.setItem(name, select.value);
      document.documentElement.dataset[name] = select.value;
    });
  }
});
