// Requests to Striver as the user of the page that embeds it. See docs/permissions.md.

export class NoToken extends Error {}

let unstoredName;

/** This browser's random name on the embedding site. Where storage is blocked, it lasts for the page. */
export function visitorName() {
  unstoredName ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
  try {
    return localStorage.striverVisitor ??= unstoredName;
  } catch {
    return unstoredName;
  }
}

export class User {
  #token;
  #tokenUrl;
  #credentials;
  #fetching;

  /** A `token`, or the `tokenUrl` that gives one; or `credentials: "include"` for a login proxy's cookies. */
  constructor({ token, tokenUrl, credentials } = {}) {
    this.#token = token;
    this.#tokenUrl = tokenUrl;
    this.#credentials = credentials;
  }

  get hasToken() {
    return Boolean(this.#token);
  }

  /** A token that is refused may have expired, so it is fetched once more. */
  async get(url, options) {
    if (this.#tokenUrl && this.#token === undefined) await this.#renew(options);
    const response = await this.#send(url, options);
    if (response.status !== 401 || !this.#tokenUrl) return response;
    await this.#renew(options);
    return this.#send(url, options);
  }

  /** It is sent even if the page is left. */
  post(url, value) {
    return this.#send(url, { method: "POST", body: JSON.stringify(value), keepalive: true });
  }

  /** Opens a link to Striver by way of its login. A form keeps the token out of addresses and logs. */
  visit(login, link, inNewTab) {
    const form = Object.assign(document.createElement("form"), { method: "post", action: login, target: inNewTab ? "_blank" : "" });
    for (const [name, value] of Object.entries({ token: this.#token, next: link.pathname + link.search })) {
      form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
    }
    document.body.append(form);
    form.submit();
    form.remove();
  }

  #send(url, options) {
    const headers = this.#token ? { Authorization: `Bearer ${this.#token}` } : {};
    return fetch(url, { ...options, headers, credentials: this.#credentials });
  }

  /** An empty answer means a visitor who is not signed in. */
  async #renew(options) {
    this.#fetching ??= fetch(this.#tokenUrl, { ...options, cache: "no-store" })
      .then((response) => (response.ok ? response.text() : Promise.reject()))
      .then((text) => (/^\s*(ey[\w.-]+)?\s*$/.test(text) ? text.trim() : Promise.reject()))
      .catch(() => Promise.reject(new NoToken(`${this.#tokenUrl} gave no token for searching. Reload the page, and sign in.`)))
      .finally(() => { this.#fetching = undefined; });
    this.#token = await this.#fetching;
  }
}
