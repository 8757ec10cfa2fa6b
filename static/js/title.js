// Keeps the number of open alerts in the tab's title, as the status line brings it.

const plain = document.title.replace(/^\(\d+\) /, "");

document.addEventListener("live:shown", ({ detail: region }) => {
  if (region.id !== "status") return;
  const count = region.querySelector("[data-open-alerts]")?.dataset.openAlerts;
  document.title = count ? `(${count}) ${plain}` : plain;
});
