from django.forms.renderers import TemplatesSetting


class FormRenderer(TemplatesSetting):
    """Every form field looks the same: see templates/forms/."""

    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"
