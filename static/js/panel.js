// Opens a delivery beside its list. The address bar shows the delivery's own URL, and Back closes it.

const panel = document.getElementById("panel");
const body = document.getElementById("panel-body");
const home = new URL(location);
let opener = null;
let closing = false;

const isOpen = () => panel && !panel.hidden;

function show(address) {
  body.replaceChildren();
  panel.hidden = !address;
  for (const row of document.querySelectorAll("[data-row][aria-current]")) row.ariaCurrent = null;
  if (address) {
    opener?.closest("[data-row]").setAttribute("aria-current", "true");
    Object.assign(body.dataset, { live: address, every: 2 });
    document.dispatchEvent(new Event("live:refresh"));
    panel.focus({ preventScroll: true });
    opener?.scrollIntoView({ block: "nearest" });
  } else {
    delete body.dataset.live;
    opener?.focus();
  }
}

// Going back takes a moment, and going back twice would leave the list.
function close() {
  if (closing || !isOpen()) return;
  closing = true;
  history.back();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-panel]");
  const plainClick = !(event.ctrlKey || event.metaKey || event.shiftKey);
  const besideList = link?.closest("[data-row], #panel") && innerWidth >= 1240;
  if (besideList && plainClick) {
    event.preventDefault();
    if (!panel.contains(link)) opener = link;
    history[panel.hidden ? "pushState" : "replaceState"]({ panel: link.href }, "", link.href);
    show(link.href);
  } else if (event.target.closest("[data-close-panel]")) {
    close();
  }
});

// A click on a row's blank space opens it too.
document.addEventListener("click", (event) => {
  if (event.target.closest("a, button, input, label, .tick") || !getSelection().isCollapsed) return;
  event.target.closest("tr[data-row]")?.querySelector("[data-panel], [data-opens]")?.click();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.defaultPrevented && !document.querySelector("dialog[open]")) close();
});

// A form beside the panel belongs to the list: that is its default action, and where a refusal or Back returns to.
addEventListener("submit", ({ target: form, defaultPrevented }) => {
  if (isOpen() && !defaultPrevented && form.method !== "dialog" && !panel.contains(form)) history.replaceState(null, "", home);
});

// After a reload, this document is the delivery's page, and the list that Back leads to must be fetched.
addEventListener("popstate", (event) => {
  closing = false;
  if (event.state?.panel && new URL(event.state.panel).pathname !== home.pathname) show(event.state.panel);
  else if (location.pathname !== home.pathname) location.reload();
  else if (isOpen()) show(null);
});
