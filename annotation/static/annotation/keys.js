// A key only selects, and Enter submits: answers are final, so one slip must not send one.
document.addEventListener("keydown", (event) => {
  const form = document.getElementById("answer"); // each time, as sending.js replaces the page under this script
  if (!form || event.ctrlKey || event.metaKey || event.altKey || event.target.closest("textarea")) return;
  const options = [...form.querySelectorAll("input[data-key]:enabled")];
  const option = options.find((input) => input.dataset.key === event.key.toLowerCase());
  const submits = event.key === "Enter" && !event.target.closest("a, button, summary");
  if (!option && !submits) return;
  event.preventDefault();
  // A key that is still held down from the last page says nothing about this one.
  if (event.repeat) return;
  if (submits) {
    form.requestSubmit();
  } else {
    option.checked = true;
    option.focus();
  }
});
