// Notes how an answer was entered. It is evidence for a researcher to weigh, and changes nothing for the rater.
{
  let seen;
  const note = () => {
    const form = document.getElementById("answer");
    if (form) form.elements.signals.value = [...seen].join(",");
  };
  const begin = () => {
    seen = new Set(navigator.webdriver ? ["automated", "untouched"] : ["untouched"]);
    note();
  };
  // A click counts by itself, as a screen reader may send nothing else.
  for (const type of ["keydown", "pointerdown", "click"]) {
    document.addEventListener(type, (event) => event.isTrusted && seen.delete("untouched") && note(), true);
  }
  for (const type of ["paste", "drop"]) {
    document.addEventListener(type, (event) => event.target.name === "reason" && seen.add("pasted") && note());
  }
  document.addEventListener("blindpanel:page", begin); // from sending.js
  begin();
}
