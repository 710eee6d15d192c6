// The notice that tells a worker or reviewer why their page cannot reach the server.
import { user, username } from "./api.js";
import { byId, element } from "./dom.js";

// Whether the reply says that the person at the screen may not be the page's user.
export const isWrongUser = ({ data }) => ["other_user", "deactivated"].includes(data?.code);

// Calls back when another user opens a page in another tab, so that they cannot answer here under this user's name.
export function whenAnotherSignsIn(listener) {
  addEventListener("storage", ({ key, newValue }) => {
    if (key === "crowdlink.user" && ![user, null].includes(JSON.parse(newValue))) listener();
  });
}

// Show the notice, made of these texts and elements. With none, hide it.
export function showTrouble(...parts) {
  const box = byId("trouble");
  box.hidden = !parts[0];
  if (parts[0] && !box.textContent.startsWith(parts[0])) box.replaceChildren(...parts);
}

// The notice's parts for a call that failed. `kept` names what waits in the outbox, if anything does.
export function explainFailure({ status, data }, kept, entrance = `/sign-in/?next=${encodeURIComponent(location.pathname)}`) {
  const keeping = kept ? ` Your ${kept} are kept on this device, and will be sent.` : "";
  const link = (text) => element("a", { href: entrance, target: "_blank" }, text);
  if (data?.code === "deactivated") return [data.detail + (kept ? ` Your last ${kept} wait on this device until then.` : "")];
  if (data?.code === "other_user") {
    const theirs = kept ? ` The ${kept} of ${username} are kept on this device until they sign in.` : "";
    return [`This page belongs to ${username}, but somebody else has signed in.${theirs} `, link(`Sign in as ${username}`), " or ", element("a", { href: "/" }, "leave this page"), "."];
  }
  if (status === 401 || status === 403) return [`You are signed out.${keeping} `, link("Sign in again")];
  return [`The server is out of reach. Trying again…${keeping}`];
}
