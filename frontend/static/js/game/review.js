// The desk at which a requester reviews or audits passages.
import { Board } from "./board.js";
import { Desk } from "../review/desk.js";
import { byId, element, listenForKeys } from "../common/dom.js";

const board = new Board(byId("board"), { changed: () => desk.drawUndo() });
const desk = new Desk({
  editor: board,
  show: ({ content, draft }) => board.draw(content, (draft ?? content).groups),
  spell({ details, wording }) {
    const groups = details.groups.filter((group) => group.length > 1);
    const lines = groups.map((group) => board.equation(group));
    return (lines.length ? lines : [wording]).map((text) => element("span", { className: "spelled", dir: "auto" }, text));
  },
  pick({ details }) {
    board.grouping.change({ groups: details.groups.filter((group) => group.length > 1) });
    board.settle("Started from this answer.");
  },
  changed: () => (byId("decide").disabled = !desk.current),
});

byId("decide").onclick = () => (board.action ? board.confirm() : desk.decide(board.read()));
listenForKeys();
