// A verdict is about the request that was checked, so it goes when another is sent, whatever becomes of that one.

const verdict = document.getElementById("verdict");

document.addEventListener("htmx:beforeRequest", ({ detail }) => {
  if (detail.target === verdict) verdict.replaceChildren();
});
