// Sends a rater's forms, and shows the page that comes back in place of this one. Left to the browser, a request to
// a server that is down would end on its error page, with the answer gone. Every form is safe to send twice.
{
  const SLOW_MS = 3000;
  const HUNG_MS = 35000; // longer than the server waits for its database, so that a resend never joins that queue
  const FIRST_WAIT_MS = 1000;
  const LONGEST_WAIT_MS = 15000;
  const LONGEST_ASKED_MS = 60000;
  const FAULTS_BORNE = 3; // a 500 that keeps coming is no outage, and must not trap anyone
  // Someone who reloads may have thought better of these, and the next person at a shared computer has not consented.
  const NOT_KEPT = ["consent", "decline", "stop", "erase"];
  const WORDS = {
    slow: "Still sending your answer. Please keep this page open.",
    unsaved: "Your answer is not saved yet, as the study cannot be reached. It is kept here and is being sent again. Please keep this page open.",
    saved: "Your answer is saved. The next page is not available yet, and will appear here by itself.",
    waiting: "Trying again by itself. Please keep this page open.",
  };

  let busy = false;
  let hurry = () => {};
  let shown = location.href; // null for a page that loading its address would not give
  let clicked = false; // on this page

  const addressOf = (form) => new URL(form.getAttribute("action"), location.href).href;
  const warn = (event) => event.preventDefault();

  // The tab's own storage outlasts a reload. It may be full or forbidden, and then the open page alone holds the form.
  function stored(method, address, ...value) {
    try {
      return sessionStorage[method](`blindpanel:unsent:${address}`, ...value);
    } catch {
      return null;
    }
  }

  function settle(address) {
    stored("removeItem", address);
    removeEventListener("beforeunload", warn);
  }

  // What is on its way is final, so the page shows exactly that, and takes no change.
  function freeze(form, body) {
    for (const field of form?.elements ?? []) {
      if (field.type === "radio") field.checked = body.get(field.name) === field.value;
      if (field.type === "textarea") field.value = body.get(field.name) ?? "";
    }
    for (const field of document.querySelectorAll("form :is(input, textarea, button)")) field.disabled = true;
  }

  // Added while still empty, as a screen reader announces only the changes to a region that it knows.
  function statusLine() {
    const line = document.createElement("p");
    line.setAttribute("role", "status");
    const holder = document.createElement("div");
    holder.append(line);
    document.querySelector("main").append(holder);
    return (text) => {
      if (line.textContent !== text) line.textContent = text;
      if (holder.className) return;
      holder.className = "notice sending";
      if (document.querySelector("[data-wait]")) return; // the server's own page has a button
      const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Try now" });
      button.addEventListener("click", () => hurry());
      holder.append(button);
    };
  }

  function pause(milliseconds) {
    return new Promise((resolve) => {
      hurry = resolve;
      setTimeout(resolve, milliseconds);
    });
  }

  // Spread out, so that a crowd does not come back all at once. Never sooner than the server asked.
  function waitAfter(failures, seconds) {
    const backoff = Math.min(FIRST_WAIT_MS * 2 ** failures, LONGEST_WAIT_MS);
    return Math.min(1000 * (Number(seconds) || 0), LONGEST_ASKED_MS) + (backoff * (1 + Math.random())) / 2;
  }

  // The scripts and styles that a page needs, and that no page so far has brought. A page works without them, so one
  // that fails or is blocked holds nothing up, and is asked for again with the next page.
  function fetchAssets(page) {
    const assets = (root) => [...root.head.querySelectorAll("script[src], link[rel=stylesheet]")];
    const source = (asset) => asset.getAttribute("src") ?? asset.getAttribute("href");
    const present = assets(document).map(source);
    const load = (asset) =>
      new Promise((resolve) => {
        const copy = document.createElement(asset.localName); // a parsed script would never run
        for (const { name, value } of asset.attributes) copy.setAttribute(name, value);
        copy.onload = resolve;
        copy.onerror = () => resolve(copy.remove());
        document.head.append(copy);
      });
    return Promise.all(assets(page).filter((asset) => !present.includes(source(asset))).map(load));
  }

  // Gives as much as arrived: the response, and its page if that is one of ours and not a proxy's.
  async function attempt(address, body) {
    const [stop, got] = [new AbortController(), {}];
    const timer = setTimeout(() => stop.abort(), HUNG_MS);
    hurry = () => {
      got.hurried = true;
      stop.abort();
    };
    try {
      const options = { method: body ? "POST" : "GET", body, headers: { Accept: "text/html" }, signal: stop.signal };
      got.response = await fetch(address, options);
      const page = new DOMParser().parseFromString(await got.response.text(), "text/html");
      if (page.querySelector("link[href*='/annotation/base.css']") && ![429, 503].includes(got.response.status)) {
        await fetchAssets(page);
        got.page = page;
      }
    } catch {
      // The connection was refused, was cut or has hung.
    }
    clearTimeout(timer);
    return got;
  }

  function show(page, { url, redirected }, history) {
    document.title = page.title;
    document.body.replaceWith(page.body);
    busy = clicked = false;
    shown = redirected ? url : null;
    // As on a new page, reading starts again from the top.
    const heading = document.querySelector("h1");
    heading.tabIndex = -1;
    heading.focus({ preventScroll: true });
    scrollTo(0, 0);
    document.dispatchEvent(new Event("blindpanel:page"));
    window.history[history](null, "", url);
  }

  // Until a page comes. `body` is null for a GET, and `form` is the one to show it in, if that is still there.
  async function deliver({ address, body = null, form = null, wait = 0, history = "replaceState" }) {
    busy = true;
    const [say, sent, onOutagePage] = [statusLine(), body, document.querySelector("[data-wait]")];
    const tell = (words) => {
      if (sent && !onOutagePage) freeze(form, sent);
      if (body) addEventListener("beforeunload", warn);
      say(onOutagePage && (body || !sent) ? WORDS.waiting : words);
    };
    if (body && !NOT_KEPT.includes(body.get("do"))) stored("setItem", address, body);
    if (wait) {
      tell(WORDS.waiting);
      await pause(waitAfter(0, wait));
    }
    const slow = setTimeout(() => tell(body ? WORDS.slow : WORDS.waiting), SLOW_MS);
    for (let failures = 0, faults = 0; ; failures += 1) {
      const { response, page, hurried } = await attempt(address, body);
      clearTimeout(slow);
      if (page && (response.status !== 500 || ++faults === FAULTS_BORNE)) {
        settle(address);
        return show(page, response, history);
      }
      // The server redirects only after its commit, so it is the next page alone that has failed.
      if (body && response?.redirected && response.url === address) {
        settle(address);
        body = null;
        if (onOutagePage) document.title = document.querySelector("h1").textContent = "Your answer is saved";
      }
      tell(body ? WORDS.unsaved : sent ? WORDS.saved : WORDS.waiting);
      if (!hurried) await pause(waitAfter(failures, response?.headers.get("Retry-After")));
    }
  }

  const bodyOf = (form) => new URLSearchParams(new FormData(form));

  document.addEventListener("submit", (event) => {
    event.preventDefault();
    const form = event.target;
    if (!busy) deliver({ address: addressOf(form), body: bodyOf(form), form, history: "pushState" });
    else if (form.closest("[data-wait]")) hurry();
  });
  // The next page can come between the halves of a double click. The second would skip an item that nobody has seen.
  document.addEventListener("click", (event) => {
    clicked ||= event.detail === 1;
    if (event.detail > 1 && !clicked) event.preventDefault();
  });
  addEventListener("online", () => hurry());
  // The link always shows where its rater stands, so going back matters only if that is not what is on screen.
  addEventListener("popstate", () => location.href !== shown && location.reload());

  const [outage, first] = [document.querySelector("[data-wait]"), document.querySelector("form")];
  const address = first ? addressOf(first) : location.href;
  const unsent = stored("getItem", address);
  if (outage) {
    const body = first ? bodyOf(first) : unsent && new URLSearchParams(unsent);
    deliver({ address, body, wait: outage.dataset.wait });
  } else if (unsent) {
    const body = new URLSearchParams(unsent);
    const same = (form) => ["do", "token", "step"].every((name) => bodyOf(form).get(name) === body.get(name));
    deliver({ address, body, form: [...document.forms].find(same) });
  }
}
