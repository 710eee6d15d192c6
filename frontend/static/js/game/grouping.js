// What a player has made of one text, with every step kept for undo. It knows nothing of the page.
const apart = (groups, mentions) => groups.filter((group) => !group.some((index) => mentions.includes(index)));

export class Grouping {
  // `steps` is what an earlier Grouping's `steps` held, to carry on from.
  constructor(groups = [], steps = null) {
    this.steps = steps ?? [{ groups: groups.filter((group) => group.length > 1), sure: [], flagged: [], missed: [] }];
  }

  get now() {
    return this.steps.at(-1);
  }

  change(parts) {
    this.steps.push({ ...this.now, ...parts });
  }

  // `mentions` are lone ones and whole groups. The new group takes the place of the first of those.
  link(mentions) {
    const group = mentions.toSorted((a, b) => a - b);
    const place = this.now.groups.findIndex((old) => mentions.includes(old[0]));
    const others = apart(this.now.groups, mentions);
    this.change({ groups: others.toSpliced(place < 0 ? others.length : place, 0, group) });
  }

  isSure(group) {
    return this.now.sure.some((link) => link.length === group.length && link[0] === group[0]);
  }

  confirm(group) {
    this.change({ sure: [...apart(this.now.sure, group), group] });
  }

  split(mentions) {
    this.change({ groups: apart(this.now.groups, mentions), sure: apart(this.now.sure, mentions) });
  }

  get canUndo() {
    return this.steps.length > 1;
  }

  undo() {
    if (this.canUndo) this.steps.pop();
  }
}
