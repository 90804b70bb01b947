// Conveniences only. Every page works without this script.
for (const input of document.querySelectorAll("input[data-most]")) {
  input.addEventListener("change", () => {
    const most = Number(input.dataset.most);
    const onward = input.dataset.advice ?? "Split it, and add the rest after launch.";
    const advice = `This file is over the limit of ${most >> 20} MB. ${onward}`;
    input.setCustomValidity(input.files[0]?.size > most ? advice : "");
    input.reportValidity();
  });
}

// Keeps the table of columns in step with the choices above it.
document.querySelector("[data-mapping]")?.addEventListener("change", ({ currentTarget: form }) => {
  const choices = [...form.querySelectorAll("select[data-use]")];
  for (const badge of form.querySelectorAll("[data-column]")) {
    const choice = choices.find((select) => select.value === badge.dataset.column);
    badge.textContent = choice?.dataset.use ?? "Hidden";
    badge.classList.toggle("open", choice?.hasAttribute("data-shown") ?? false);
  }
});

// A double click would clone twice, or lose a link that is shown once. A download stays on the page, so this wears off.
const justSent = new Set();
addEventListener("pageshow", () => justSent.clear());
addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (form.getAttribute("method") !== "post") return;
  const fields = [...new FormData(form, submitter)].map(([name, value]) => [name, value.name ?? value]);
  const request = JSON.stringify([submitter?.getAttribute("formaction") ?? form.getAttribute("action"), fields]);
  if (justSent.has(request)) return event.preventDefault();
  justSent.add(request);
  setTimeout(() => justSent.delete(request), 30_000);
});
