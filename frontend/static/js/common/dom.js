// Building elements. Strings become text nodes, so users' text is never markup.
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const byId = (id) => document.getElementById(id);

// A button with data-keys="s 1" is pressed by either key.
export function listenForKeys() {
  addEventListener("keydown", (event) => {
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches("input, textarea, select")) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const button = [...document.querySelectorAll("[data-keys]:not(:disabled)")].find(
      (candidate) => candidate.dataset.keys.split(" ").includes(key) && candidate.getClientRects().length,
    );
    if (!button) return;
    event.preventDefault();
    button.click();
  });
}
