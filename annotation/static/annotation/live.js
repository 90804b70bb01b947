// Keeps progress current, and the report with it. Without this script, reloading does the same.
const findings = document.getElementById("findings");
let changes = 0;
let reported = 0;
let leaving = false;

async function refresh(element, address) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(response.statusText);
  const received = document.createElement("div");
  received.innerHTML = await response.text();
  const changed = received.innerHTML !== element.innerHTML;
  if (changed) element.replaceChildren(...received.childNodes);
  return changed;
}

// A large study's report is slow to build, and raters need the server more. The counts do not wait for it.
async function repeat(step) {
  const started = performance.now();
  try {
    if (!document.hidden) await step();
  } catch {
    // The server is away or restarting. The next round tries again.
  }
  setTimeout(repeat, Math.max(2000, 10 * (performance.now() - started)), step);
}

async function refreshCounts() {
  for (const meter of document.querySelectorAll("[data-live]")) {
    if (await refresh(meter, meter.dataset.live)) changes += 1;
  }
  // An audit's page has other controls, and a report, once its state has changed.
  const onward = document.querySelector("a[data-onward]");
  if (onward && !leaving) {
    leaving = true;
    location.replace(onward.href);
  }
}

async function refreshReport() {
  const asked = changes;
  if (asked !== reported) await refresh(findings, findings.dataset.source);
  reported = asked;
}

setTimeout(repeat, 2000, refreshCounts);
if (findings) setTimeout(repeat, 2500, refreshReport);
