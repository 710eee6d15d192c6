"""The form that creates a project."""

from django import forms

from crowd.core.models import Project
from crowd.core.task_types import TASK_TYPES


class NewProjectForm(forms.Form):
    name = forms.CharField(max_length=200, widget=forms.TextInput({"autofocus": True}))
    kind = forms.ChoiceField(
        label="What will workers judge?",
        choices=lambda: [(kind, task.title) for kind, task in TASK_TYPES.items()],
        initial="pairs",
        widget=forms.RadioSelect,
    )
    instructions = Project._meta.get_field("instructions").formfield(widget=forms.Textarea({"rows": 5}))
