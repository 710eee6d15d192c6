from django.urls import path

from frontend.views.linking import dictionary, knowledge_bases, links

urlpatterns = [
    path("links/", links.texts, name="links"),
    path("links/<id:linked_id>/", links.text, name="text-links"),
    path("links/<id:linked_id>/correct/", links.correct, name="correct-link"),
    path("knowledge-base/", knowledge_bases.knowledge, name="knowledge"),
    path("dictionary/", dictionary.dictionary, name="dictionary"),
    path("dictionary/<id:alias_id>/", dictionary.alias, name="alias"),
    path("entity/", dictionary.entity, name="entity"),
]
