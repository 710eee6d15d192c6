// The desk at which a requester reviews or audits pairs.
import { Desk } from "../review/desk.js";
import { byId, listenForKeys } from "../common/dom.js";
import { recordsTable } from "./records-table.js";
import { weightsTable } from "./weights.js";

const choices = document.querySelectorAll("[data-answer]");
const desk = new Desk({
  show({ content, reasons }) {
    byId("records").replaceChildren(recordsTable(content.fields), reasons ? weightsTable(reasons) : "");
  },
  suggestion: (prior) => ["The records suggest", prior > 0.5 ? "same" : "different"],
  changed() {
    for (const button of choices) button.disabled = !desk.current;
  },
});

for (const button of choices) button.onclick = () => desk.decide({ answer: button.dataset.answer });
listenForKeys();
