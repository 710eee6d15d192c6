"""The forms of a project."""

from typing import Any

from django import forms
from rest_framework import serializers

from crowd.core.models import Project
from crowd.core.projects import ENTRY_SETTINGS, SETTINGS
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


def option_field(option: serializers.Field) -> forms.Field | None:
    """The form field for a task type's setting. Lists and the like have pages of their own."""
    about: dict[str, Any] = {"label": option.label, "help_text": option.help_text or ""}
    if isinstance(option, serializers.BooleanField):
        return forms.BooleanField(required=False, **about)
    if isinstance(option, serializers.FloatField):
        return forms.FloatField(min_value=option.min_value, max_value=option.max_value, **about)
    if isinstance(option, serializers.ChoiceField):
        return forms.ChoiceField(choices=list(option.choices.items()), **about)
    return None


class SettingsForm(forms.ModelForm):
    class Meta:
        model = Project
        fields = [name for name in SETTINGS if name not in ("paused", *ENTRY_SETTINGS)]
        widgets = {
            "instructions": forms.Textarea({"rows": 8}),
            "confidence": forms.NumberInput({"step": "any"}),
        }

    def __init__(self, data: Any, project: Project) -> None:
        super().__init__(data, instance=project, initial=project.options)
        for name, option in TASK_TYPES[project.kind].options().fields.items():
            if field := option_field(option):
                self.fields[name] = field
