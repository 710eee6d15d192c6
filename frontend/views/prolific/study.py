"""The requester's page for a Prolific study and its participants."""

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from crowd.core.models import Project
from crowd.core.prolific import participation
from crowd.core.prolific.models import Participant, Study
from crowd.core.work import budget
from crowd.core.work.tally import totals
from frontend.pages import page_of, project_page, render_tab


class StudyForm(forms.ModelForm):
    class Meta:
        model = Study
        fields = participation.SETTINGS
        widgets = {"consent": forms.Textarea({"rows": 6})}


def places_needed(project: Project, study: Study) -> int:
    """How many more participants the open items, or the rest of the budget, can keep busy."""
    cost = budget.cost(project, totals(project))
    answers = cost.to_finish if cost.budget is None else min(cost.to_finish, cost.budget - cost.spent)
    return max(0, answers) // study.quota


@project_page
def study(request: HttpRequest, project: Project) -> HttpResponse:
    form = StudyForm(request.POST or None, instance=participation.study_of(project))
    if form.is_valid():
        try:
            participation.save_study(project, form.cleaned_data)
        except ValidationError as error:
            form.add_error(None, error)
        else:
            messages.success(request, "Saved.")
            return redirect("study", project.pk)
    participants = participation.participants_of(project)
    if pid := request.GET.get("id", "").strip().lower():
        participants = participants.filter(prolific_pid=pid)
    page, names = page_of(request, participants, newest_first=True), dict(Participant.Outcome.choices)
    saved = participation.study_of(project)
    context = {
        "form": form,
        "study": saved,
        "url": saved and participation.study_url(request, saved),
        "places": saved and places_needed(project, saved),
        "taken": saved and participation.places_taken(saved),
        "page": page,
        "rows": [(p, names.get(participation.outcome_of(p), "Working")) for p in page.rows],
    }
    return render_tab(request, project, "study", "project/study.html", **context)


@require_POST
@project_page
def resume_link(request: HttpRequest, project: Project, participant_id: int) -> HttpResponse:
    participant = get_object_or_404(participation.participants_of(project), pk=participant_id)
    link = request.build_absolute_uri(participation.resume_path(participant))
    return render_tab(request, project, "study", "project/resume.html", participant=participant, link=link)
