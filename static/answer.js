// An answer of /api/search as elements. Whatever it holds stays text.

const WORD = /[\p{L}\p{M}\p{N}_]+/gu;
const SHORTEST_START = 4;

export function element(tag, name, properties, ...children) {
  const made = Object.assign(document.createElement(tag), { className: `striver-${name}` }, properties);
  made.append(...children.filter(Boolean));
  return made;
}

export function counted(total) {
  return total ? `${total.toLocaleString("en")} result${total === 1 ? "" : "s"}` : "No results";
}

/** A result as a group of options: its best place, its further places, its other versions. */
export function resultGroup(result, query, server) {
  const option = (name, place, ...children) => element("a", name,
    { role: "option", href: new URL(place.click_url, server), rel: "nofollow", tabIndex: -1 }, ...children);
  const address = result.url ? result.url.replace(/^https?:\/\//, "") : result.id;
  const title = result.title ? marked(result.title, result.title_marks) : [address];
  // The place is the headline, and the way down to it stands above.
  const steps = [title, ...trail(result).map((step) => marked(step, matchesIn(step, result, query)))];
  const headline = steps.pop();
  if (!steps.length || !result.url) steps.push([element("bdi", "address", {}, address)]);
  const best = option("best", result,
    element("span", "breadcrumb", {}, ...steps.map((step) => element("span", "step", {}, ...step))),
    element("span", "title", {}, ...headline),
    result.snippet && element("span", "snippet", { dir: "auto" }, ...marked(result.snippet, result.snippet_marks)));
  const others = [
    ...result.places.map((place) => option("place", place, trail(place).at(-1) ?? result.title)),
    ...(result.versions ?? []).map((version) => option("version", version, version.label)),
  ];
  const row = others.length && element("div", "places", {}, ...others);
  return element("div", "result", { role: "group", ariaLabel: result.title || address, dir: "auto" }, best, row);
}

/** The option that leads to the page which the operator chose for this query. */
export function redirectOption({ redirect }) {
  return element("a", "best striver-redirect", { role: "option", href: redirect, rel: "nofollow", tabIndex: -1 },
    element("span", "breadcrumb", { lang: "en" }, "This search leads to"),
    element("span", "title", {}, redirect.replace(/^https?:\/\//, "")));
}

/** What to say above the results. `search(text, verbatim)` follows up a correction. */
export function messages(answer, search) {
  if (answer.error) return [element("p", "error", { role: "alert" }, answer.error)];
  const quoted = (text) => element("bdi", "query", {}, text);
  const offer = (text, verbatim) =>
    element("button", "offer", { type: "button", onclick: () => search(text, verbatim) }, quoted(text));
  const message = (...children) => element("p", "message", {}, ...children);
  const { query, corrected, suggestion, reading, notes, failed_backends: missing } = answer;
  return [
    !answer.total && !answer.redirect && element("p", "empty", {}, "No results for ", quoted(corrected ?? query),
      element("small", "advice", {}, "Check the spelling, or try other words.")),
    corrected && message("Showing results for ", quoted(corrected), ". Search instead for ", offer(query, true), "."),
    suggestion && suggestion !== corrected && message("Did you mean ", offer(suggestion, false), "?"),
    reading.length && message(`Read as: ${reading.join("; ")}.`),
    missing.length && message(`Some results may be missing: ${missing.join(", ")}.`),
    ...notes.map((note) => message(note)),
  ].filter(Boolean);
}

function trail(place) {
  return [...(place.page ? [`Page ${place.page}`] : []), ...place.breadcrumb.slice(-3)];
}

/** The API marks no breadcrumb, so this finds the words there that are marked elsewhere or were typed. */
function matchesIn(text, result, query) {
  const markedIn = (field) => result[`${field}_marks`].map((range) => [...result[field]].slice(...range).join(""));
  const known = [...markedIn("title"), ...markedIn("snippet")].map((word) => word.toLowerCase());
  const typed = (query.toLowerCase().match(WORD) ?? []).filter((word) => word.length >= SHORTEST_START);
  const length = (piece) => [...piece].length;
  return [...text.matchAll(WORD)]
    .filter(([word]) => known.includes(word.toLowerCase()) || typed.some((start) => word.toLowerCase().startsWith(start)))
    .map(({ 0: word, index }) => [length(text.slice(0, index)), length(text.slice(0, index) + word)]);
}

/** The text with its matches marked. The offsets count code points. */
function marked(text, marks) {
  const characters = [...text];
  const slice = (start, end) => characters.slice(start, end).join("");
  const pieces = marks.flatMap(([start, end], index) =>
    [slice(marks[index - 1]?.[1] ?? 0, start), element("mark", "match", {}, slice(start, end))]);
  return [...pieces, slice(marks.at(-1)?.[1] ?? 0)];
}
