// Striver's search button and dialog, for your own pages. See docs/embedding.md.
//   <script src="https://search.example.org/static/embed.js" defer></script>
(() => {
  const BUTTON = "striver-search";
  // A site that navigates without reloading may run its tags again.
  if (customElements.get(BUTTON)) return;

  const script = document.currentScript;
  const source = new URL(script.src);
  // Some generators give a script no attributes, so its address may carry the options instead.
  const { target, trigger, theme, token, tokenUrl, credentials } = { ...Object.fromEntries(source.searchParams), ...script.dataset };
  const isApple = /Mac|iPhone|iPad/.test(navigator.platform);
  const isTouched = matchMedia("(pointer: coarse)").matches;

  // Adopted sheets, unlike <style> and <link>, need nothing of the page's `style-src`.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(".root { opacity: 0 }");
  const texts = ["typeahead.css", "dialog.css"].map((name) => fetch(new URL(name, source)).then((response) => response.text()));
  Promise.all(texts).then((parts) => sheet.replaceSync(parts.join("\n")), () => sheet.replaceSync(""));

  /** Built without markup, which a page's Trusted Types would refuse. */
  function build(tag, attributes, ...children) {
    const made = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  }

  function isolate(host, content) {
    const shadow = host.attachShadow({ mode: "open" });
    shadow.adoptedStyleSheets = [sheet];
    shadow.append(build("div", { class: "root" }, content));
    return host;
  }

  /** Reads a stored value, or writes one. Where storage is blocked, nothing is kept. */
  function stored(storage, name, value) {
    try {
      if (value !== undefined) window[storage].setItem(name, value);
      return window[storage].getItem(name);
    } catch {
      return value;
    }
  }

  const input = build("input", {
    type: "search", "aria-label": "Search", placeholder: "Search", dir: "auto", maxlength: 4000, enterkeyhint: "search",
    autocomplete: "off", autocapitalize: "off", autocorrect: "off", spellcheck: "false", autofocus: "",
  });
  const closer = build("button", { type: "button", class: "close", lang: "en" }, "Close");
  const form = build("form", { role: "search" }, build("span", { class: "icon" }), input, closer);
  const frame = build("div", { class: "frame", part: "dialog" }, form);
  const dialog = build("dialog", { "aria-label": "Search" }, frame);
  const dialogHost = isolate(build("striver-dialog", {}), dialog);
  let typeahead;

  function hints() {
    const hint = (keys, action) => build("span", {}, ...keys.map((key) => build("kbd", {}, key)), action);
    const all = [hint(["↑", "↓"], "move"), hint(["Enter"], "open"), hint(["Esc"], "close")];
    return [build("div", { class: "hints", "aria-hidden": "true" }, ...all)];
  }

  Promise.all(["typeahead.js", "user.js"].map((name) => import(new URL(name, source)))).then(([{ Typeahead }, { visitorName }]) => {
    const parameters = { visitor: visitorName(), ...(source.origin !== location.origin && { origin: location.origin }) };
    // On a phone, Enter only puts the keyboard away.
    const login = { token, tokenUrl: tokenUrl ?? source.searchParams.get("token-url"), credentials };
    typeahead = new Typeahead(input, { parameters, login, preselect: !isTouched, footnote: hints, onOpen: close });
    frame.append(typeahead.panel, typeahead.status);
    if (dialog.open) typeahead.search();
  }, () => frame.append(build("p", { class: "striver-error", role: "alert" }, `Search could not be loaded from ${source.host}.`)));

  function attachDialog() {
    if (dialogHost.isConnected) return;
    dialog.close(); // It may have been open when its page was replaced.
    document.body.append(dialogHost);
  }

  function open(typed) {
    attachDialog();
    matchTheme();
    input.value = typed || (stored("sessionStorage", "striverQuery") ?? input.value);
    dialog.showModal();
    fitScreen();
    input.focus();
    if (!typed) input.select();
    typeahead?.search({ typed: Boolean(typed) });
  }

  /** On a phone the keyboard covers part of the window, and a wide table on the page widens it. */
  function fitScreen() {
    if (!(isTouched && dialog.open)) return;
    const { offsetLeft, offsetTop, width, height } = visualViewport;
    Object.assign(dialog.style, { inset: `${offsetTop}px auto auto ${offsetLeft}px`, width: `${width}px`, height: `${height}px` });
  }

  function close() {
    typeahead?.settle();
    dialog.close();
  }

  input.addEventListener("input", remember);
  dialog.addEventListener("close", () => {
    if (dialog.open) return; // This event comes late, and the dialog is open again.
    remember();
    typeahead?.settle();
    typeahead?.hide();
  });
  for (const type of ["resize", "scroll"]) visualViewport.addEventListener(type, fitScreen);
  closer.addEventListener("click", close);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    typeahead?.enter();
    if (isTouched) input.blur();
  });
  // Not click: a selection that is dragged out of the box ends in one.
  dialog.addEventListener("mousedown", (event) => {
    if (event.target !== dialog || event.button) return;
    event.preventDefault();
    close();
  });
  dialog.addEventListener("keydown", (event) => {
    const stops = [...frame.querySelectorAll("input, button, a:not([role=option])")].filter((each) => each.offsetParent);
    if (event.shiftKey) stops.reverse();
    if (event.key === "Escape" && !event.isComposing) close();
    else if (event.key === "Tab" && event.target === stops.at(-1)) stops[0].focus();
    else return;
    event.preventDefault();
  });
  // To the page, the box is no text field: its shortcuts would take letters, and its router the links.
  for (const type of ["keydown", "keypress", "keyup", "click"]) dialog.addEventListener(type, (event) => event.stopPropagation());

  function remember() {
    stored("sessionStorage", "striverQuery", input.value);
  }

  addEventListener("keydown", (event) => {
    const [focused] = event.composedPath();
    const isEditing = focused.isContentEditable || focused.matches?.("textarea, select, input:not([type=checkbox], [type=radio])");
    const isCommand = (isApple ? event.metaKey : event.ctrlKey) || (!isEditing && (event.metaKey || event.ctrlKey));
    const isShortcut = isCommand
      ? event.key?.toLowerCase() === "k" && !event.shiftKey && !event.altKey && !focused.isContentEditable
      : event.key === "/" && !isEditing;
    if (!isShortcut || !document.body) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (!(dialog.open && dialog.isConnected)) open();
    else if (isCommand) close();
    else input.focus();
  }, { capture: true });

  // The page's own search box or link. What is typed there moves to the dialog.
  for (const type of trigger ? ["click", "input"] : []) {
    addEventListener(type, (event) => {
      if (!event.target.closest?.(trigger)) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      const typed = type === "input" ? event.target.value : "";
      if (typed) event.target.value = "";
      open(typed);
      remember();
    }, { capture: true });
  }

  /** Dark if the page's text is light. A page that paints no background leaves it to the system. */
  function matchTheme() {
    const [root, body] = [document.documentElement, document.body].map((each) => getComputedStyle(each));
    // Mixing gives sRGB numbers, however the page wrote its colour.
    dialogHost.style.color = `color-mix(in srgb, ${body.color}, ${body.color})`;
    const [red, green, blue] = getComputedStyle(dialogHost).color.match(/[\d.]+/g)?.map(Number) ?? [];
    const isPainted = [root, body].some((style) => style.backgroundColor !== "rgba(0, 0, 0, 0)" || style.colorScheme !== "normal");
    const scheme = theme ?? (0.3 * red + 0.6 * green + 0.1 * blue > 0.55 ? "dark" : isPainted ? "light" : "light dark");
    for (const host of [dialogHost, ...document.querySelectorAll(BUTTON)]) {
      host.shadowRoot?.firstChild.style.setProperty("color-scheme", scheme);
    }
  }

  customElements.define(BUTTON, class extends HTMLElement {
    constructor() {
      super();
      const button = build("button",
        { type: "button", class: "opener", part: "button", lang: "en", "aria-haspopup": "dialog", "aria-keyshortcuts": "/ Control+K Meta+K" },
        build("span", { class: "icon" }), build("span", { class: "label" }, "Search"),
        build("kbd", { "aria-hidden": "true", dir: "ltr" }, isApple ? "⌘K" : "Ctrl K"));
      button.addEventListener("click", () => open());
      isolate(this, button);
    }

    connectedCallback() {
      if (dialogHost.isConnected) matchTheme();
    }
  });

  /** Puts the dialog and the button on the page, and back whenever the page's content is replaced. */
  function place() {
    attachDialog();
    if ((trigger && !target) || document.getElementsByTagName(BUTTON).length) return;
    const tag = [...document.body.querySelectorAll("script")].find((each) => each.src === script.src);
    if (target) document.querySelector(target)?.append(build(BUTTON, {}));
    else if (tag) tag.after(build(BUTTON, {}));
    else document.body.append(build(BUTTON, { floating: "" }));
  }

  function start() {
    place();
    matchTheme();
    for (const selector of [target, trigger]) {
      if (selector && !document.querySelector(selector)) console.warn(`Striver: nothing on this page matches ${selector} yet.`);
    }
    new MutationObserver(() => document.body && place()).observe(document.documentElement, { childList: true, subtree: true });
    const themes = new MutationObserver(matchTheme);
    for (const each of [document.documentElement, document.body]) themes.observe(each, { attributes: true });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", matchTheme);
  }

  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", start);
  else start();
})();
