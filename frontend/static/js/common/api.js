// Calls to the API for the user whom this page was made for. Status 0 means that no reply came.
const TIMEOUT_MS = 15000;

// All tabs share one session, so each call names its page's user, and the server refuses it if another is signed in.
export const { user, username } = document.body.dataset;

// Read the CSRF token for each call, since signing in again in another tab changes it.
export const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? "";

export async function post(path, body = {}, method = "POST", options = {}) {
  try {
    const response = await fetch(`/api/${path}`, {
      method,
      headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken(), "X-Crowdlink-User": user },
      body: method === "GET" ? null : JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
      ...options,
    });
    return { status: response.status, data: response.status === 204 ? null : await response.json() };
  } catch {
    return { status: 0, data: null };
  }
}

export const get = (path) => post(path, null, "GET");
