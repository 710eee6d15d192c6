// Draws the reasons on a pair's page.
import { byId } from "../common/dom.js";
import { weightsTable } from "./weights.js";

byId("weights")?.replaceWith(weightsTable(JSON.parse(byId("weights").textContent)));
