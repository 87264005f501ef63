// The documents that go with the page, for your own pages. See docs/related.md.
//   <script src="https://search.example.org/static/related.js" defer></script>
(async () => {
  const BLOCK = "striver-related";
  const script = document.currentScript;
  const source = new URL(script.src);
  // Some generators give a script no attributes, so its address may carry the options instead.
  const options = { tokenUrl: source.searchParams.get("token-url"), ...Object.fromEntries(source.searchParams), ...script.dataset };
  const { User, visitorName } = await import(new URL("user.js", source));
  // A site that navigates without reloading may run its tags again.
  if (customElements.get(BLOCK)) return;
  const user = new User(options);

  // The block takes the page's font and colours. An adopted sheet needs nothing of its `style-src`.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`
    :host { display: block }
    :host([hidden]) { display: none }
    h2 { margin: 1.5em 0 0.4em; font-size: 1em }
    ul { margin: 0 0 1em; padding-inline-start: 1.25em }
    li { margin: 0.25em 0; overflow-wrap: anywhere }
    a { color: var(--striver-accent, inherit) }`);

  /** Built without markup, so that a title stays text. */
  function build(tag, attributes, ...children) {
    const made = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  }

  function link({ title, url, id, click_url }) {
    const made = build("a", { href: new URL(click_url, source), rel: "nofollow", dir: "auto", part: "link" }, title || url || id);
    // A link carries no token, so Striver's own page for a document is opened through its login.
    made.addEventListener("click", (event) => {
      event.stopPropagation(); // The page's router must not take the link.
      if (url || !user.hasToken) return;
      event.preventDefault();
      user.visit(new URL("../login", source), made, event.ctrlKey || event.metaKey || event.shiftKey);
    });
    return build("li", { part: "item" }, made);
  }

  function lists(results) {
    return [...new Set(results.map((each) => each.heading))].map((heading) =>
      build("nav", { "aria-label": heading },
        build("h2", { part: "heading", lang: "en" }, heading),
        build("ul", { part: "list" }, ...results.filter((each) => each.heading === heading).map(link))));
  }

  /** The results for the first of these names that Striver knows. */
  async function ask(names) {
    const parameters = {
      ...(options.size && { size: options.size }),
      ...(options.log !== "false" && { visitor: visitorName() }),
      ...(source.origin !== location.origin && { origin: location.origin }),
    };
    let problem;
    for (const key of names) {
      const response = await user.get(new URL(`../api/related?${new URLSearchParams({ key, ...parameters })}`, source));
      const { results, error } = await response.json();
      if (results) return results;
      problem = error;
      if (response.status !== 404) break;
    }
    throw new Error(problem);
  }

  /** A browser hides a refusal from the page that is refused. Any page may read this route. */
  async function explain(failure) {
    const { error } = await fetch(new URL("../api/origin", source)).then((response) => response.json()).catch(() => ({}));
    console.warn(`Striver has no related documents for this page: ${error ?? failure.message}`);
  }

  customElements.define(BLOCK, class extends HTMLElement {
    static observedAttributes = ["key"];
    #asked;

    constructor() {
      super();
      this.attachShadow({ mode: "open" }).adoptedStyleSheets = [sheet];
    }

    connectedCallback() { this.refresh(); }

    attributeChangedCallback() { this.refresh(); }

    async refresh() {
      const key = this.getAttribute("key") ?? options.key;
      const asked = key ?? location.href.split("#")[0];
      // A page that is only being prepared has not been opened.
      if (!this.isConnected || document.prerendering || asked === this.#asked) return;
      this.#asked = asked;
      this.shadowRoot.replaceChildren();
      const canonical = !key && document.querySelector("link[rel=canonical]")?.href;
      const results = await ask(new Set([asked, canonical || asked])).catch((failure) => void explain(failure));
      if (asked === this.#asked) this.shadowRoot.replaceChildren(...lists(results ?? []));
    }
  });

  /** Puts the block on the page, and back whenever the page's content is replaced. */
  function place() {
    const blocks = document.getElementsByTagName(BLOCK);
    if (blocks.length) return [...blocks].forEach((each) => each.refresh?.());
    const tag = [...document.body.querySelectorAll("script")].find((each) => each.src === script.src);
    if (options.target) document.querySelector(options.target)?.append(build(BLOCK, {}));
    else if (tag) tag.after(build(BLOCK, {}));
    else (document.querySelector("article") ?? document.querySelector("main, [role=main]") ?? document.body).append(build(BLOCK, {}));
  }

  function start() {
    place();
    if (options.target && !document.querySelector(options.target)) console.warn(`Striver: nothing on this page matches ${options.target} yet.`);
    new MutationObserver(() => document.body && place()).observe(document.documentElement, { childList: true, subtree: true });
    document.addEventListener("prerenderingchange", place);
  }

  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", start);
  else start();
})();
