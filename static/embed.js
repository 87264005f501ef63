// Puts Striver's search box, results and click logging where this script's tag stands:
//   <script src="https://search.example.org/static/embed.js" defer></script>
// The page's origin must be in `origins` in striver.toml. Style it by its `striver-` classes.
(() => {
  const script = document.currentScript;
  const striver = new URL("..", script.src);

  function element(tag, name, properties, ...children) {
    const made = Object.assign(document.createElement(tag), { className: `striver-${name}` }, properties);
    made.append(...children);
    return made;
  }

  /** The text with its matches marked. The offsets count code points. */
  function marked(text, marks) {
    const characters = [...text];
    const slice = (start, end) => characters.slice(start, end).join("");
    const pieces = marks.flatMap(([start, end], index) =>
      [slice(marks[index - 1]?.[1] ?? 0, start), element("mark", "match", {}, slice(start, end))]);
    return [...pieces, slice(marks.at(-1)?.[1] ?? 0)];
  }

  let visitor = crypto.getRandomValues(new Uint32Array(4)).join("-");
  try {
    visitor = localStorage.striverVisitor ??= visitor;
  } catch {
    // Storage is blocked, so the name lasts for this page.
  }

  const input = element("input", "query", { type: "search", name: "q", ariaLabel: "Search" });
  const form = element("form", "form", { role: "search" }, input, " ", element("button", "submit", {}, "Search"));
  const status = element("p", "status", { role: "status" });
  const list = element("ol", "results", {});
  const more = element("button", "more", { type: "button", hidden: true }, "More results");
  const box = element("div", "search", {}, form, status, list, more);
  if (script.dataset.target) document.querySelector(script.dataset.target).append(box);
  else script.after(box);

  function item(result) {
    const title = result.title ? marked(result.title, result.title_marks) : [result.url ?? result.id];
    return element("li", "result", {},
      element("a", "title", { href: new URL(result.click_url, striver), rel: "nofollow" }, ...title),
      element("p", "snippet", {}, ...marked(result.snippet, result.snippet_marks)));
  }

  let latest;
  async function search(q, page = 1, impression = "") {
    const url = latest = new URL(`api/search?${new URLSearchParams({ q, page, impression, visitor })}`, striver);
    const answer = await fetch(url).then((response) => response.json())
      .catch(() => ({ error: "Search is unavailable just now." }));
    if (url !== latest) return;
    if (page === 1) list.replaceChildren();
    more.hidden = !(answer.page < answer.pages);
    more.onclick = () => search(q, page + 1, answer.impression ?? "");
    if (answer.error) {
      status.textContent = answer.error;
      return;
    }
    list.append(...answer.results.map(item));
    const missing = answer.failed_backends.length ? ` Missing: ${answer.failed_backends.join(", ")}.` : "";
    status.textContent = `${answer.total.toLocaleString()} result${answer.total === 1 ? "" : "s"}.${missing}`;
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    // Kept in the history, so that going back from a result shows the list again.
    history.replaceState({ ...history.state, striverQuery: input.value }, "");
    search(input.value);
  });
  input.value = history.state?.striverQuery ?? "";
  if (input.value) search(input.value);
})();
