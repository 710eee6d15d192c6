"""The settings of a pairs project, and the choices that come with an import."""

from typing import Any

from rest_framework import serializers


def names(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(trim_whitespace=False), **options)


def column_pairs(**options: Any) -> serializers.ListField:
    name = serializers.CharField(trim_whitespace=False, allow_null=True)
    about = "The rows that workers see: [left column, right column], with null for none."
    return serializers.ListField(
        child=serializers.ListField(child=name, min_length=2, max_length=2), help_text=about, **options
    )


class Options(serializers.Serializer):
    one_to_one = serializers.BooleanField(
        default=False,
        label="One to one",
        help_text="No table has duplicates within itself, so a record has at most one partner.",
    )
    quality = serializers.FloatField(
        default=0.98,
        min_value=0.5,
        max_value=1,
        label="Quality needed",
        help_text="Unless people see every pair, work ends once precision and recall are surely this good.",
    )
    threshold = serializers.FloatField(
        default=0.5,
        min_value=0.01,
        max_value=0.99,
        label="Threshold",
        help_text="Records are linked from this probability on. Raise it for fewer wrong links.",
    )
    without = serializers.ListField(
        child=serializers.ChoiceField(["topic-expertise", "similar-tasks", "similarity", "structure"]),
        default=list,
        help_text="Parts of the model to switch off, as for `crowdlink infer --without`.",
    )
    columns = column_pairs(default=list)
    hidden = names(default=list)


class ImportOptions(serializers.Serializer):
    left_id = serializers.CharField(
        required=False, allow_blank=True, help_text="The id column. Empty for none."
    )
    right_id = serializers.CharField(required=False, allow_blank=True)
    left_classes = names(required=False, help_text="For RDF: the IRIs of the classes to match.")
    right_classes = names(required=False)
    hidden = names(required=False, help_text="Columns that workers must not see.")
    simulated = serializers.BooleanField(
        default=False, help_text="The judgments come from simulated workers."
    )


class PreviewOptions(ImportOptions):
    columns = column_pairs(required=False)
