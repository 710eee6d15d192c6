// A requester's view of a text or a passage: its classes, a board to correct them, and its mentions.
import { Board } from "./board.js";
import { byId, element } from "../common/dom.js";
import { hue, letter, MarkedText, sameSpan, spanPicker } from "./marked-text.js";

// The data is in the script with this id, or else in one inside the box.
function contentOf(box, id) {
  const content = JSON.parse((id ? byId(id) : box.querySelector("script")).textContent);
  return { ...content, groups: content.groups ?? content.classes?.map((found) => found.mentions) ?? [] };
}

for (const box of document.querySelectorAll("[data-classes]")) {
  const { text, mentions, groups } = contentOf(box, box.dataset.classes);
  box.append(new MarkedText(text, mentions).paintGroups(groups));
}

for (const badge of document.querySelectorAll("[data-group]")) {
  badge.textContent = letter(+badge.dataset.group);
  badge.classList.add(hue(+badge.dataset.group));
}

for (const box of document.querySelectorAll("[data-editor]")) {
  const content = contentOf(box, box.dataset.editor);
  const board = new Board(box, { changed: () => (box.querySelector("input").value = JSON.stringify(board.read().groups)) });
  board.draw(content, content.groups);
}

function editMentions(box, { text, mentions, suggestions }) {
  let marked;
  const [shown, chips, wishes] = ["", "board-groups", ""].map((className) => element("div", { className }));
  const has = (span) => mentions.some((mention) => sameSpan(mention, span));
  const remove = (span) => paint(mentions.filter((mention) => !sameSpan(mention, span)));
  const add = ({ start, end }) => paint([...mentions, { start, end }]);

  function wish({ action, words, players, ...span }) {
    const adding = action === "add";
    const accept = element("button", { onclick: () => (adding ? add : remove)(span), disabled: has(span) === adding });
    accept.textContent = accept.disabled ? "Accepted" : adding ? "Add it" : "Remove it";
    const says = `${players} player${players === 1 ? " says" : "s say"} that it is ${adding ? "missing" : "no mention"}`;
    const about = element("span", {}, element("bdi", {}, words), " ", element("span", { className: "hint" }, says));
    return element("div", { className: "row spread line" }, about, accept);
  }

  function chip(span) {
    const words = marked.words(span);
    return element("button", { className: "note", ariaLabel: `Remove ${words}`, onclick: () => remove(span) }, words, " ×");
  }

  function paint(now) {
    const place = [...chips.children].indexOf(document.activeElement);
    mentions = now;
    marked = new MarkedText(text, mentions);
    marked.paint(() => ({ kind: "free" }));
    shown.replaceChildren(marked.node);
    chips.replaceChildren(...mentions.toSorted((a, b) => a.start - b.start).map(chip));
    wishes.replaceChildren(...suggestions.map(wish));
    if (place >= 0) (chips.children[place] ?? chips.lastChild)?.focus();
    byId("mentions").value = JSON.stringify(mentions);
  }

  box.append(shown, chips, spanPicker(() => ({ marked, taken: mentions }), add), wishes);
  paint(mentions);
}

if (byId("mention-editor")) editMentions(byId("mention-editor"), contentOf(null, "about"));
