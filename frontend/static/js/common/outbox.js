// The queue of answers, decisions and undos that the server has not acknowledged yet. It is kept in localStorage.
import { post, user } from "./api.js";

const ROOT = "crowdlink.outbox.";
const FINAL_REFUSALS = [400, 404, 409, 413];
const opened = new Set();

// Whether the server stored an entry or refused it for good. Only our errors have a `code`; a proxy's are retried.
export const isSettled = ({ status, data }) => [200, 204].includes(status) || (FINAL_REFUSALS.includes(status) && Boolean(data?.code));

// Where the browser forbids storage, this gives undefined, and entries wait in memory.
function inStorage(action) {
  try {
    return action(localStorage);
  } catch {
    return undefined;
  }
}

// The name of the outbox that a storage key belongs to. A key is ROOT, the name, a time and a serial number.
const nameIn = (key) => key.slice(ROOT.length).replace(/\.\d+\.\d+$/, "");

function storedEntries() {
  const keys = inStorage(Object.keys) ?? [];
  return keys.filter((key) => key.startsWith(ROOT)).sort().flatMap((key) => inStorage((storage) => JSON.parse(storage.getItem(key))) ?? []);
}

// The user's outboxes that hold something, and that no script of this page sends from.
export function unattendedOutboxes() {
  const names = new Set(storedEntries().filter((entry) => entry.user === user).map(({ key }) => nameIn(key)));
  return [...names].filter((name) => !opened.has(name)).map((name) => new Outbox(name, { attended: false }));
}

// An entry is {path, method, body}, or {assignment, action, body} for a worker's question.
export class Outbox {
  constructor(name, { attended = true } = {}) {
    if (attended) opened.add(name);
    this.name = name;
    this.entries = storedEntries().filter(({ key }) => nameIn(key) === name);
    this.unstored = new Set();
    this.serial = 0;
  }

  // Whether closing the page would lose an entry.
  get volatile() {
    return this.entries.some((entry) => this.unstored.has(entry));
  }

  // Each entry has a key of its own, so that two tabs never overwrite each other's.
  add(entry) {
    Object.assign(entry, { user, key: `${ROOT}${this.name}.${Date.now()}.${String(this.serial++).padStart(6, "0")}` });
    this.entries.push(entry);
    inStorage((storage) => storage.setItem(entry.key, JSON.stringify(entry)));
    if (!this.isStored(entry)) this.unstored.add(entry);
  }

  isStored({ key }) {
    return Boolean(inStorage((storage) => storage.getItem(key)));
  }

  // Send the oldest entry, with `more` added to its body, and remove it once it is settled. Returns the reply, or null
  // if another tab has sent it already, since a second copy could arrive after its undo. `again` sends it anyway.
  sendFirst(more = {}, again = false) {
    const send = async () => {
      const [entry] = this.entries;
      const due = again || this.unstored.has(entry) || this.isStored(entry);
      const path = entry.path ?? `assignments/${entry.assignment}/${entry.action}/`;
      const reply = due ? await post(path, { ...entry.body, ...more }, entry.method) : null;
      if (reply && !isSettled(reply)) return reply;
      this.entries.shift();
      inStorage((storage) => storage.removeItem(entry.key));
      return reply;
    };
    // A Web Lock lets one tab send at a time. Browsers offer none over plain HTTP, or where storage is forbidden.
    if (!navigator.locks || this.volatile) return send();
    return navigator.locks.request(ROOT + this.name, send);
  }
}
