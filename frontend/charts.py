"""Charts, drawn on the server as SVG images that read on a light or a dark page."""

from datetime import UTC, datetime
from itertools import accumulate

from django.db.models import F, Sum
from django.http import HttpResponse

from crowd.core.models import Project
from crowd.core.work.tally import PERIOD_MINUTES

MAX_POINTS = 120
GREY = "#7d8590"


def progress_chart(project: Project, noun: str) -> HttpResponse:
    import pygal
    from pygal.style import Style

    sums = Sum(F("answers") + F("imported")), Sum(F("done") + F("review"))
    periods = list(
        project.tallies.values_list("period").annotate(given=sums[0], closed=sums[1]).order_by("period")
    )
    style = Style(
        background="transparent",
        plot_background="transparent",
        foreground=GREY,
        foreground_strong=GREY,
        foreground_subtle=GREY,
        guide_stroke_color="#7d859044",
        major_guide_stroke_color="#7d859044",
        colors=("#6f77f0", "#14966b"),
        stroke_width="3",
        stroke_opacity="1",
        opacity="1",
        font_family="system-ui, sans-serif",
        label_font_size=14,
        major_label_font_size=14,
        legend_font_size=15,
        title_font_size=14,
    )
    chart = pygal.DateTimeLine(
        style=style,
        width=560,
        height=280,
        js=[],
        show_dots=False,
        legend_at_bottom=True,
        legend_at_bottom_columns=2,
        max_scale=5,
        min_scale=2,
        truncate_label=-1,
        truncate_legend=-1,
        margin_right=50,
        x_title="Time (UTC)",
        x_value_formatter=lambda moment: f"{moment:%d %b %H:%M}",
        value_formatter=lambda count: f"{count:,.0f}",
    )
    minutes = [periods[0][0] if periods else 0, *(period[0] + PERIOD_MINUTES for period in periods)]
    # The last period may be under way, and its end is then still to come.
    times = [min(datetime.fromtimestamp(60 * minute, UTC), datetime.now(UTC)) for minute in minutes]
    chart.x_labels = [times[0], times[0] + (times[-1] - times[0]) / 2, times[-1]]
    for title, column, dashes in (("answers", 1, ""), (f"{noun}s closed (dashed)", 2, "7, 5")):
        points = list(zip(times, accumulate((p[column] for p in periods), initial=0), strict=True))
        thinned = [*points[: -1 : len(points) // MAX_POINTS + 1], points[-1]]
        chart.add(title, thinned, stroke_style={"width": 3, "dasharray": dashes})
    response = HttpResponse(chart.render(), content_type="image/svg+xml")
    response["Content-Security-Policy"] = "default-src 'none'; style-src 'unsafe-inline'"
    return response
