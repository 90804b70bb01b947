"""The least that Django can do for a rater: one durable transaction, a redirect and one page.

Run as a module, it fills its database from an items file. gunicorn serves `application`.
"""

import json
import os
import sys
from pathlib import Path

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection, models, transaction
from django.http import HttpResponseRedirect
from django.shortcuts import render
from django.urls import path

PAGE = """<!doctype html><title>Rate</title><p>{{ item.prompt }}</p><p>{{ item.response_a }}</p>
<p>{{ item.response_b }}</p><form method="post" action="{{ link }}">{% csrf_token %}
<input type="radio" name="choice" value="1"><input type="radio" name="choice" value="2"><button>Submit</button></form>
"""
LOADERS = [("django.template.loaders.cached.Loader", [("django.template.loaders.locmem.Loader", {"page": PAGE})])]
OPTIONS = {
    "transaction_mode": "IMMEDIATE",
    "timeout": 30,
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
}
DATABASE = {"ENGINE": "django.db.backends.sqlite3", "CONN_MAX_AGE": None, "OPTIONS": OPTIONS}
settings.configure(
    SECRET_KEY=os.environ["BARE_KEY"],
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    DATABASES={"default": {**DATABASE, "NAME": os.environ["BARE_DATABASE"]}},
    MIDDLEWARE=[
        "django.middleware.security.SecurityMiddleware",
        "django.middleware.common.CommonMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
    ],
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "OPTIONS": {"loaders": LOADERS}}],
)
application = get_wsgi_application()


class Item(models.Model):
    prompt = models.TextField()
    response_a = models.TextField()
    response_b = models.TextField()

    class Meta:
        app_label = "bare"


class Answer(models.Model):
    rater = models.IntegerField()
    item = models.ForeignKey(Item, models.CASCADE)
    choice = models.CharField(max_length=10)

    class Meta:
        app_label = "bare"
        unique_together = [("rater", "item")]


def rate(request, rater, item):
    if request.method != "POST":
        return render(request, "page", {"item": Item.objects.get(pk=item), "link": request.path})
    with transaction.atomic():
        Answer.objects.create(rater=rater, item_id=item, choice=request.POST["choice"])
    return HttpResponseRedirect(f"/{rater}/{item + 1}/")


urlpatterns = [path("<int:rater>/<int:item>/", rate)]

if __name__ == "__main__":
    with connection.schema_editor() as editor:
        editor.create_model(Item)
        editor.create_model(Answer)
    Item.objects.bulk_create(Item(**json.loads(line)) for line in Path(sys.argv[1]).read_text().splitlines())
