// A newcomer's first text teaches the game. It never reaches the server.
import { byId } from "../common/dom.js";

const TEXT = "Mark Twain grew up beside the Mississippi. The writer, born Samuel Clemens, later piloted boats on the river.";
const NAMES = ["Mark Twain", "Mississippi", "The writer", "Samuel Clemens", "the river"];
export const LESSON = {
  text: TEXT,
  mentions: NAMES.map((name) => ({ start: TEXT.indexOf(name), end: TEXT.indexOf(name) + name.length })),
  hints: [[0, 3]],
};

function advice(board) {
  const { groups, sure } = board.read();
  const has = (...mentions) => mentions.every((index) => board.unitOf(mentions[0]).includes(index));
  const chosen = (...mentions) => mentions.every((index) => board.selected.has(index));
  if (groups.some((group) => new Set(group.map((index) => [1, 4].includes(index))).size > 1)) {
    return "A man is not a river! No harm done: press Undo.";
  }
  if (!has(1, 4)) {
    return chosen(1, 4) ? "Selected blocks turn red. Now press Yes." : "Each green block is a mention. Select Mississippi and the river: they are one thing.";
  }
  if (!has(0, 3)) return chosen(0, 3) ? "This hint is right, so press Yes. Some are wrong!" : "Linked! The machine has a hint for you. Select the hint.";
  if (!has(0, 2)) return chosen(0, 2) ? "Press Yes to add it." : "A group can grow. Select The writer, and then Mark Twain’s group.";
  if (!sure.length) return "Very sure of a group? Select it alone and confirm it again. That earns more if you are right, and costs if not.";
  return "That is the game. Leave any mention that has no partner, and press Done. You score when you agree with other players.";
}

export function coach(board) {
  const text = advice(board);
  if (byId("coach-text").textContent !== text) byId("coach-text").textContent = text;
}
