"""A small table whose clusters are abc, de, f and g, and the steps that the tests of clusters repeat."""

from crowd.core.quality import review
from crowd.core.task_types import Answer

TABLE = """id,name,phone,updated
a,Ann Lee,111,2024-03-01
b,Ann Lee,222,2025-01-15
c,Ann Marie Lee,,2023-07-30
d,Bo Chan,333,
e,Bo Chan,333,
f,Cy Diaz,444,
g,Di Eze,555,
"""
SAME, DIFFERENT = ("ab", "bc", "de"), ("cd", "fg")


class Steward:
    def __init__(self, person):
        self.person, self.project = person, person.create()
        self.path = f"projects/{self.project.pk}/"

    def start(self, table=TABLE):
        pairs = "".join(f"{task},{task[0]},{task[1]}\n" for task in SAME + DIFFERENT)
        votes = "".join(f"{task},w{n},{int(task in SAME)}\n" for task in SAME + DIFFERENT for n in range(3))
        job = self.person.upload(
            self.project,
            left=table,
            pairs="task,left_id,right_id\n" + pairs,
            judgments="task,worker,label\n" + votes,
        )
        assert job["state"] == "done", job
        return self

    def run(self):
        self.person.infer(self.project)

    def export(self, name):
        return self.person.export(self.project, name)

    def ids(self):
        """Each cluster's id, by the ids of its records."""
        members = {}
        for row in self.export("left.csv"):
            members.setdefault(list(row.values())[-2], []).append(row["id"])
        return {"".join(records): cluster for cluster, records in members.items()}

    def decide(self, task, label):
        review.decide(self.project, self.project.items.get(key=task), Answer(label), self.person.user)

    def undo(self, task):
        review.undo(self.project, self.project.items.get(key=task), self.person.user)

    def cluster(self, records):
        return self.person.get(f"{self.path}cluster/?id={self.ids()[records]}").data

    def edit(self, action, records, others=None, **more):
        """The body of an edit, as of now."""
        seen = self.cluster(records)
        if others:
            other = self.cluster(others)
            more |= {"other": other["id"], "other_version": other["version"]}
        return {"action": action, "cluster": seen["id"], "version": seen["version"], **more}

    def send(self, edit):
        return self.person.post(self.path + "cluster-edits/", edit)
