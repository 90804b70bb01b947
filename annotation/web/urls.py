from django.urls import path

from annotation.web import problems, rater, researcher

urlpatterns = [
    path("s/<slug:slug>/", rater.study_link, name="rate"),
    path("s/<slug:slug>/leave/", rater.leave, name="leave"),
    path("", researcher.studies, name="studies"),
    path("signin/<slug:secret>/", researcher.sign_in, name="sign-in"),
    path("signout/", researcher.sign_out, name="sign-out"),
    path("studies/<slug:slug>/", researcher.study, name="study"),
    path("studies/<slug:slug>/progress/", researcher.progress, name="progress"),
    path("studies/<slug:slug>/findings/", researcher.findings, name="findings"),
    path("studies/<slug:slug>/report.<slug:extension>", researcher.report, name="report"),
    path("studies/<slug:slug>/ratings.<slug:extension>", researcher.export, name="export"),
    path("healthz", problems.health),
]

handler404 = problems.not_found
handler500 = problems.server_error
