// Results under a text box at each keystroke: for the dialog of embed.js, and for Striver's own box.
// No keystroke is logged. A result's link logs its search; `settle` logs one that has no click.
import { counted, element, messages, redirectOption, resultGroup } from "./answer.js";
import { NoToken, User } from "./user.js";

const SERVER = new URL("..", import.meta.url);
const PAGE_SIZE = 10;
const GATHER_MS = 25;
const ANNOUNCE_MS = 600;
const PAUSE_MS = 2000;
const PATIENCE_MS = 15000;

export class Typeahead {
  /** The caller puts this in the same tree as the box, which refers to it by id. */
  panel;
  /** Screen readers hear of results through this, which must never be hidden. */
  status = element("p", "status", { role: "status" });

  #input;
  #options;
  #user;
  #messages = element("div", "messages", { dir: "ltr" });
  #list = element("div", "results", { id: "striver-results", role: "listbox", ariaLabel: "Results", tabIndex: -1 });
  #footer = element("div", "footer", { dir: "ltr" });
  #asked = { number: 0 };
  #shown = { number: 0 };
  #chosen = -1;
  #isComposing = false;
  #timers = {};

  /**
   * `parameters` go with each search. With `preselect`, Enter opens the first result.
   * `footnote(text)` gives more elements for the foot, and `onOpen` hears that a result is opened here.
   * `login` says how the server knows the user; see `User`.
   */
  constructor(input, options) {
    this.#input = input;
    this.#options = options;
    this.#user = new User(options.login);
    this.panel = element("div", "panel", { lang: "en", hidden: true }, this.#messages, this.#list, this.#footer);
    this.#list.lang = document.documentElement.lang;
    Object.assign(input, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: "false" });
    input.setAttribute("aria-controls", this.#list.id);

    input.addEventListener("input", () => this.search());
    input.addEventListener("compositionstart", () => { this.#isComposing = true; });
    input.addEventListener("compositionend", () => { this.#isComposing = false; this.search(); });
    input.addEventListener("keydown", (event) => this.#press(event));
    this.panel.addEventListener("click", (event) => this.#follow(event));
    this.panel.addEventListener("auxclick", (event) => event.button === 1 && this.#followWithToken(event, true));
    // The box keeps the focus, and a phone's keyboard makes way only for scrolling.
    this.panel.addEventListener("mousedown", (event) => event.preventDefault());
    this.#list.addEventListener("touchmove", () => this.#list.focus({ preventScroll: true }), { passive: true });
    document.addEventListener("visibilitychange", () => document.hidden && this.settle());
  }

  /** Whether the text in the box is in the log, so that the results page should continue its list. */
  get isLogged() {
    return this.#isCurrent && this.#shown.isLogged;
  }

  get #isCurrent() {
    return this.#shown.number === this.#asked.number && !this.panel.hidden;
  }

  get #choices() {
    return [...this.#list.querySelectorAll("[role=option]")];
  }

  /** Searches for the text in the box. One that was not `typed` just now is logged only by a click. */
  search({ verbatim = false, size = PAGE_SIZE, typed = true } = {}) {
    const text = this.#input.value;
    if (!text.trim()) return this.hide();
    const asked = this.#asked = { number: this.#asked.number + 1, text, verbatim, size, typed };
    clearTimeout(this.#timers.pause);
    this.#input.form.classList.add("striver-loading");
    this.#later("gather", GATHER_MS, async () => {
      const parameters = { q: text, typing: true, verbatim, size, redirect: true, ...this.#options.parameters };
      const [answer, footnote] = await Promise.all([ask(this.#user, parameters), this.#options.footnote(text)]);
      // An answer that is overtaken is dropped. One that is merely behind beats the list before it.
      if (asked.number > this.#shown.number) this.#show(Object.assign(asked, { answer }), footnote);
    });
  }

  /** Logs the search that is shown, if it is the one in the box. */
  settle() {
    const shown = this.#shown;
    if (!this.#isCurrent || shown.isLogged || !shown.typed || !shown.answer.pending) return;
    shown.isLogged = true;
    this.#user.post(address("api/impression"), { pending: shown.answer.pending }).catch(() => { shown.isLogged = false; });
  }

  /** Hides the panel without logging, and drops the answers that are on their way. */
  hide() {
    Object.values(this.#timers).forEach(clearTimeout);
    this.#asked = this.#shown = { number: this.#asked.number + 1 };
    this.panel.hidden = true;
    this.#list.replaceChildren();
    this.status.textContent = "";
    this.#input.ariaExpanded = "false";
    this.#input.form.classList.remove("striver-loading");
    this.#choose(-1);
  }

  #later(name, delay, action) {
    clearTimeout(this.#timers[name]);
    this.#timers[name] = setTimeout(action, delay);
  }

  #show(search, footnote) {
    const { answer } = search;
    const isLatest = search === this.#asked;
    if (isLatest) this.#input.form.classList.remove("striver-loading");
    // Half-composed Chinese or Japanese finds nothing, which is not worth saying.
    if (!answer.total && !answer.redirect && (!isLatest || (this.#isComposing && !answer.error))) return;
    const isLonger = search.size > PAGE_SIZE;
    const groups = (answer.results ?? []).map((result) => resultGroup(result, answer.corrected ?? answer.query, SERVER));
    const more = answer.page < answer.pages && element("div", "more", { role: "option", lang: "en" }, "More results");
    const redirect = answer.redirect ? [redirectOption(answer)] : [];
    const scrolled = isLonger ? this.#list.scrollTop : 0;
    this.#shown = search;
    this.#messages.replaceChildren(...messages(answer, (text, verbatim) => {
      this.#input.value = text;
      this.#input.focus();
      this.search({ verbatim });
    }));
    this.#list.replaceChildren(...redirect, ...groups, ...(more ? [more] : []));
    this.#choices.forEach((choice, index) => { choice.id = `striver-option-${index}`; });
    this.#footer.replaceChildren(...(answer.total ? [...footnote, this.#linkToAll(search)] : []));
    this.#list.hidden = !this.#list.children.length;
    this.#input.ariaExpanded = String(!this.#list.hidden);
    this.panel.hidden = false;
    this.#list.scrollTop = scrolled;
    const first = (!isLonger && redirect[0]) || groups[search.size - PAGE_SIZE]?.firstChild;
    this.#choose(isLonger || this.#options.preselect ? this.#choices.indexOf(first) : -1);

    const said = answer.error ? "" : (answer.redirect ? `This search leads to ${answer.redirect}. ` : "")
      + counted(answer.total) + (answer.corrected ? ` for ${answer.corrected}` : "");
    this.#later("announce", ANNOUNCE_MS, () => { this.status.textContent = said; });
    this.#later("pause", search.isEntered ? 0 : PAUSE_MS, () => this.#isComposing || this.settle());
  }

  #linkToAll({ text, verbatim, answer }) {
    const { visitor, ...others } = this.#options.parameters;
    const parameters = { q: text, typing: true, ...(verbatim && { verbatim }), ...(answer.redirect && { redirect: false }), ...others };
    // Striver's pages know visitors by a cookie, which is not the name that this one has here.
    if (visitor && answer.pending) parameters.pending = answer.pending;
    const label = answer.total > 1 ? `All ${counted(answer.total)}` : "Results page";
    return element("a", "all", { href: address("search", parameters), rel: "nofollow" }, label);
  }

  #choose(index) {
    const choices = this.#choices;
    this.#chosen = index;
    choices.forEach((choice, at) => { choice.ariaSelected = String(at === index); });
    if (index < 0) return this.#input.removeAttribute("aria-activedescendant");
    this.#input.setAttribute("aria-activedescendant", choices[index].id);
    if (index) choices[index].scrollIntoView({ block: "nearest" });
    else this.#list.scrollTop = 0;
  }

  #press(event) {
    // Safari ends a composition before it reports the key that ended it.
    if (event.isComposing || event.keyCode === 229) return;
    const choices = this.#choices;
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 1, PageUp: -1 }[event.key];
    if (step && this.panel.hidden) {
      if (event.key !== "ArrowDown") return;
      this.search({ typed: false });
    } else if (step) {
      const stops = [...choices.keys()].filter((at) => event.key.startsWith("Arrow") || !choices[at].matches(".striver-places *"));
      if (!this.#options.preselect) stops.unshift(-1);
      if (step < 0) stops.reverse();
      this.#choose(stops.find((at) => (at - this.#chosen) * step > 0) ?? stops[0] ?? -1);
    } else if (event.key === "Enter" && this.#isCurrent && this.#chosen >= 0) {
      const chosen = choices[this.#chosen];
      if (!(chosen.href && (event.ctrlKey || event.metaKey))) chosen.click();
      else if (!this.#followWithToken(event, true, chosen)) window.open(chosen.href, "_blank", "noopener");
    } else return;
    event.preventDefault();
  }

  /** Enter without a result to open: logs the search, as soon as its answer is there. */
  enter() {
    if (this.#shown.answer?.error) this.search();
    Object.assign(this.#asked, { isEntered: true, typed: true });
    this.settle();
  }

  #follow(event) {
    const { text, verbatim, size, answer } = this.#shown;
    const link = event.target.closest("a");
    if (event.target.matches(".striver-more") && text === this.#input.value) {
      this.search({ verbatim, size: size + PAGE_SIZE });
    } else if (link) {
      // The link logs the search, unless the query is too long for it. A completion is another search.
      if (link.role === "option" && !link.href.includes(answer.pending)) this.settle();
      this.#shown.isLogged = true;
      const inNewTab = event.ctrlKey || event.metaKey || event.shiftKey;
      this.#followWithToken(event, inNewTab);
      if (!inNewTab) this.#options.onOpen();
    }
  }

  /** A link carries no token. So the click is logged apart, and Striver's own pages are opened through its login. */
  #followWithToken(event, inNewTab, link = event.target.closest("a")) {
    if (!(link && this.#user.hasToken) || link.matches(".striver-redirect")) return false;
    const { answer } = this.#shown;
    const result = answer.results[[...this.#list.querySelectorAll(".striver-result")].indexOf(link.closest(".striver-result"))];
    if (result) this.#user.post(address("api/click"), { pending: answer.pending, id: result.id }).catch(() => {});
    if (new URL(link.href).searchParams.get("u")) return false;
    event.preventDefault();
    this.#user.visit(address("login"), link, inNewTab);
    return true;
  }
}

export function address(path, parameters = {}) {
  const url = new URL(path, SERVER);
  url.search = new URLSearchParams(Object.entries(parameters).flatMap(([name, value]) => [value].flat().map((each) => [name, each])));
  return url;
}

/** The server's answer, or `{error}` with the reason. */
async function ask(user, parameters) {
  const patient = () => ({ signal: AbortSignal.timeout(PATIENCE_MS) });
  const get = (url) => fetch(url, patient()).then((response) => response.json());
  try {
    return await (await user.get(address("api/search", parameters), patient())).json();
  } catch (failure) {
    if (failure instanceof NoToken) return { error: failure.message };
    if (failure.name === "TimeoutError") return { error: "The search server took too long. Press Enter to try again." };
    // A browser hides a refusal from the page that is refused. Any page may read this route.
    const { error, allowed } = await get(address("api/origin")).catch(() => ({}));
    if (allowed && address("", parameters).href.length > 8000) return { error: "This query is too long." };
    return { error: error ?? `The search server at ${SERVER.host} cannot be reached. Press Enter to try again.` };
  }
}
