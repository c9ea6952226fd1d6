// Switching the curves between steps and time.

for (const choice of document.querySelectorAll("[name=axis]")) {
  choice.addEventListener("change", () => {
    for (const group of document.querySelectorAll("[data-axis]")) group.hidden = group.dataset.axis !== choice.value;
  });
}
