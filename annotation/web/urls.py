from django.urls import include, path

from annotation.web import problems, rater

urlpatterns = [
    path("s/<slug:slug>/", rater.study_link, name="rate"),
    path("s/<slug:slug>/leave/", rater.leave, name="leave"),
    path("", include("annotation.web.console.urls")),
    path("api/v1/", include("annotation.rest.urls")),
    path("", include("annotation.web.monitors")),
]

handler404 = problems.not_found
handler500 = problems.server_error
