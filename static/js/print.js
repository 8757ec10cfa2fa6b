// Makes a Print button work.

for (const button of document.querySelectorAll("[data-print]")) button.addEventListener("click", () => print());
