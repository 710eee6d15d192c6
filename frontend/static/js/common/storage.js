// Small things that should outlive the page. Where the browser forbids storage, they last until it closes.
const kept = new Map();

export function remember(key, value) {
  kept.set(key, value);
  try {
    localStorage.setItem(`crowdlink.${key}`, JSON.stringify(value));
  } catch {
    // Storage is forbidden or full. The value is still in `kept`, in memory.
  }
}

export function recall(key) {
  try {
    return kept.get(key) ?? JSON.parse(localStorage.getItem(`crowdlink.${key}`));
  } catch {
    return null;
  }
}
