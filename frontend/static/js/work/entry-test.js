// What the work page shows in the tutorial and the entry test.
import { byId, element } from "../common/dom.js";

const OUTCOMES = {
  test: "That was the tutorial. Next comes the entry test.",
  retry: "You did not pass this time. Read the instructions again: you have one more try, with new questions.",
  passed: "You passed the test. The real work starts now.",
  ready: "That was the tutorial. The real work starts now.",
  failed: "That was your second try, and you did not pass.",
};

export function showStage(entry) {
  byId("stage").hidden = !entry;
  byId("work").classList.toggle("practice", Boolean(entry));
  if (!entry) return;
  const { stage, attempt, tries, number, of, pass_mark: mark } = entry;
  const [title, rule] =
    stage === "tutorial"
      ? ["Tutorial", "Mistakes here do not count."]
      : [`Entry test, try ${attempt} of ${tries}`, `You need ${Math.ceil(mark * of - 1e-9)} right.`];
  byId("stage").replaceChildren(element("strong", {}, title), `: question ${number} of ${of}. ${rule}`);
}

// The lesson takes the place of the answer buttons, so that it is in view on any screen.
export function showLesson(lesson) {
  byId("lesson").hidden = !lesson;
  byId("actions").hidden = Boolean(lesson);
  if (!lesson) return;
  const mark = element("strong", {}, lesson.correct ? "✓ Right." : "✗ Not quite.");
  const lines = [lesson.explanation, OUTCOMES[lesson.outcome]].filter(Boolean);
  byId("lesson").classList.toggle("right", lesson.correct);
  byId("lesson-text").replaceChildren(
    element("p", {}, mark, ` The answer is: ${lesson.truth.wording}.`),
    ...lines.map((line) => element("p", { dir: "auto" }, line)),
  );
  byId("continue").focus({ preventScroll: true });
}
