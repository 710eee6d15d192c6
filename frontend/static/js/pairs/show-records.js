// Draws each element with data-records from the JSON inside it, also those that htmx brings in.
import { recordsTable } from "./records-table.js";

function draw() {
  for (const json of document.querySelectorAll("[data-records] > script")) {
    json.replaceWith(recordsTable(JSON.parse(json.textContent)));
  }
}

draw();
addEventListener("htmx:afterSwap", draw);
