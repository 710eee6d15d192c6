"""Every page and GET route that a signed-in user has. Fields in braces are filled from the project."""

SITE = [
    *("/", "/account/", "/projects/new/", "/jobs/", "/jobs/?state=failed", "/users/", "/users/?name=zzz"),
    *("/users/1/", "/healthz", "/metrics", "/api/docs/", "/api/schema/", "/api/projects/"),
    *("/api/account/", "/api/account/data/", "/api/account/tokens/", "/api/jobs/", "/api/jobs/1/"),
    *("/api/users/", "/api/users/1/", "/api/users/1/data/", "/api/knowledge-bases/"),
]
SHOWN = ("open", "done", "review", "gold", "conflict", "flagged", "decided")
PAGES = {
    "core": [
        *("", "progress.svg", "data/", "settings/", "exports/", "work/", "gold/", "prolific/"),
        *("review/", "review/queue/", "audits/{audit}/", "audits/{audit}/check/"),
        *("items/", *(f"items/?show={show}" for show in SHOWN), "items/?q=zzz", "items/{item}/"),
        *("items/?topic=0", "items/?topic=99"),
        *("workers/", "workers/?order=best", "workers/?order=name", "workers/?name=zzz"),
        *("workers/?status=paused", "workers/{worker}/", "workers/{worker}/?gold=1"),
        "workers/{worker}/?topic=99",
    ],
    "pairs": ["columns/", "clusters/", "clusters/{cluster}/", "previews/{preview}/"],
    "game": [
        *("texts/", "texts/?suggested", "texts/?q=zzz", "texts/{text}/", "game/", "knowledge-base/"),
        *("links/", "links/?show=doubtful", "links/?show=changed", "links/{text}/"),
        *("links/{text}/correct/?{span}", "links/{text}/correct/?{span}&q=s"),
        *("dictionary/", "dictionary/?q=s", "dictionary/?q=zzz", "dictionary/{alias}/"),
        *("dictionary/?show=emerging", "dictionary/?show=emerging&q=s", "dictionary/?show=emerging&q=zzz"),
        *("dictionary/?show=merged", "dictionary/?show=rejected"),
        *("entity/?id={entity}", "entity/?id={emerging}", "entity/?id={emerging}&q=s"),
    ],
}
ROUTES = {
    "core": [
        *("", "progress/", "items/", "items/?show=review", "items/{item}/", "workers/", "invitations/"),
        *("audits/", "audits/{audit}/", "study/", "participants/"),
    ],
    "pairs": ["candidates/", "clusters/", "previews/{preview}/"],
    "game": [
        *("game/", "score/", "texts/", "texts/?suggested=1", "texts/{text}/", "linking/"),
        *("links/", "links/?show=doubtful", "links/?entity={entity}", "links/{text}/", "entities/?q=s"),
        *("aliases/", "aliases/?q=zzz", "alias-decisions/", "emerging/", "emerging/?q=zzz"),
    ],
}
GAME_SITE = [
    "/api/knowledge-bases/{base}/",
    *("{service}", "{service}?{queries}", "{service}suggest/?prefix=s", "{service}preview/?id={entity}"),
]


def paths_of(kind):
    pages = ["/projects/{project}/" + path for path in PAGES["core"] + PAGES[kind]]
    routes = ["/api/projects/{project}/" + path for path in ROUTES["core"] + ROUTES[kind]]
    return pages + routes + SITE + (GAME_SITE if kind == "game" else [])
