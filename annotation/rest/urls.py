"""Scripts rely on these routes and on every key in their replies: add, but never rename or remove."""

from django.urls import include, path, re_path

from annotation.rest import about, base, downloads, drafts, items, judges, raters, ratings, studies, teams, tuning

app_name = "api"
urlpatterns = [
    path("", about.Root.as_view(), name="about"),
    path("schema/", about.Schema.as_view(), name="schema"),
    path("docs/", about.Docs.as_view(), name="docs"),
    path("teams/", teams.Teams.as_view(), name="teams"),
    path("drafts/", drafts.Drafts.as_view(), name="drafts"),
    path("drafts/<int:id>/", drafts.OneDraft.as_view(), name="draft"),
    path("drafts/<int:id>/checks/", drafts.Checks.as_view(), name="draft-checks"),
    path("drafts/<int:id>/preview/", drafts.DraftPreview.as_view(), name="draft-preview"),
    path("drafts/<int:id>/launch/", drafts.Launch.as_view(), name="draft-launch"),
    path("studies/", studies.Studies.as_view(), name="studies"),
    path("studies/<slug:slug>/", studies.OneStudy.as_view(), name="study"),
    path("studies/<slug:slug>/pause/", studies.Pause.as_view(), name="pause"),
    path("studies/<slug:slug>/resume/", studies.Resume.as_view(), name="resume"),
    path("studies/<slug:slug>/close/", studies.Close.as_view(), name="close"),
    path("studies/<slug:slug>/clone/", studies.Clone.as_view(), name="clone"),
    path("studies/<slug:slug>/raters-per-item/", studies.RaiseRaters.as_view(), name="raters-per-item"),
    path("studies/<slug:slug>/log/", studies.Log.as_view(), name="log"),
    path("studies/<slug:slug>/items/", items.Items.as_view(), name="items"),
    path("studies/<slug:slug>/items/<int:position>/", items.OneItem.as_view(), name="item"),
    path("studies/<slug:slug>/ratings/", ratings.Ratings.as_view(), name="ratings"),
    path("studies/<slug:slug>/raters/", raters.Raters.as_view(), name="raters"),
    path("studies/<slug:slug>/raters/<slug:name>/", raters.OneRater.as_view(), name="rater"),
    path("studies/<slug:slug>/raters/<slug:name>/exclude/", raters.Exclude.as_view(), name="exclude"),
    path("studies/<slug:slug>/raters/<slug:name>/reinstate/", raters.Reinstate.as_view(), name="reinstate"),
    path("studies/<slug:slug>/raters/<slug:name>/erase/", raters.Erase.as_view(), name="erase"),
    path("studies/<slug:slug>/judges/", judges.Judges.as_view(), name="judges"),
    path("studies/<slug:slug>/judges/estimate/", judges.Estimates.as_view(), name="judge-estimate"),
    path("studies/<slug:slug>/judges/<int:id>/", judges.OneJudge.as_view(), name="judge"),
    path("studies/<slug:slug>/judges/<int:id>/pause/", judges.Pause.as_view(), name="judge-pause"),
    path("studies/<slug:slug>/judges/<int:id>/resume/", judges.Resume.as_view(), name="judge-resume"),
    path("studies/<slug:slug>/judges/<int:id>/cancel/", judges.Cancel.as_view(), name="judge-cancel"),
    path("studies/<slug:slug>/judges/<int:id>/prompt/", judges.Prompt.as_view(), name="judge-prompt"),
    path("studies/<slug:slug>/judges/<int:id>/disagreements/", tuning.Disagreements.as_view(), name="judge-misses"),
    path("studies/<slug:slug>/judge-panels/", tuning.Panels.as_view(), name="panels"),
    path("studies/<slug:slug>/split/", tuning.TheSplit.as_view(), name="split"),
    path("studies/<slug:slug>/tuning/", tuning.Variants.as_view(), name="tuning"),
    path("studies/<slug:slug>/report.json", downloads.ReportData.as_view(), name="report-data"),
    path("studies/<slug:slug>/report.<slug:extension>", downloads.ReportFile.as_view(), name="report"),
    path("studies/<slug:slug>/ratings.<slug:extension>", downloads.RatingsFile.as_view(), name="export"),
    path("studies/<slug:slug>/items.jsonl", downloads.ItemsFile.as_view(), name="items-export"),
    path("studies/<slug:slug>/", include("annotation.rest.payments_urls")),
    re_path("", base.Nowhere.as_view(), name="nowhere"),  # last
]
