import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [migrations.swappable_dependency(settings.AUTH_USER_MODEL)]

    operations = [
        migrations.CreateModel(
            name="Item",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveIntegerField()),
                ("key", models.CharField(max_length=200)),
                ("cluster", models.TextField()),
                ("steps", models.PositiveIntegerField(default=1)),
                ("metadata", models.JSONField(default=dict)),
                ("content", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="ModelCall",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=64, unique=True)),
                ("endpoint", models.TextField()),
                ("seconds", models.FloatField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("request", models.TextField()),
                ("reply", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Rater",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(choices=[("human", "Human"), ("model", "Model")], max_length=5)),
                ("name", models.CharField(max_length=200)),
                ("pool", models.CharField(default="people", max_length=64)),
                ("identity", models.CharField(max_length=64)),
                ("platform_id", models.CharField(blank=True, max_length=128)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("started_at", models.DateTimeField(null=True)),
                (
                    "ending",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("cap", "Cap"),
                            ("complete", "Complete"),
                            ("busy", "Busy"),
                            ("stopped", "Stopped"),
                            ("erased", "Erased"),
                        ],
                        max_length=10,
                    ),
                ),
                ("token_in_hand", models.CharField(blank=True, max_length=32)),
                ("items_done", models.PositiveIntegerField(default=0)),
                ("side_lean", models.IntegerField(default=0)),
                ("cursor", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("slug", models.CharField(max_length=64, null=True, unique=True)),
                ("definition", models.JSONField()),
                ("fingerprint", models.CharField(max_length=64)),
                ("item_count", models.PositiveIntegerField()),
                ("metadata_fields", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Judge",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("model", models.CharField(max_length=200)),
                ("base_url", models.TextField(blank=True)),
                ("fingerprint", models.CharField(max_length=64)),
                (
                    "state",
                    models.CharField(
                        choices=[("running", "Running"), ("paused", "Paused"), ("finished", "Finished")],
                        default="paused",
                        max_length=10,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("worker", models.CharField(blank=True, max_length=32)),
                ("heartbeat_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "rater",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="judge", to="annotation.rater"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("pool", models.CharField(max_length=64)),
                ("seat", models.PositiveIntegerField()),
                ("block", models.PositiveIntegerField(default=0)),
                ("order", models.CharField(blank=True, max_length=2)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("free", "Free"),
                            ("leased", "Leased"),
                            ("done", "Done"),
                            ("expired", "Expired"),
                            ("skipped", "Skipped"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="free",
                        max_length=10,
                    ),
                ),
                ("token", models.CharField(blank=True, max_length=32)),
                ("shown_at", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField(null=True)),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="assignments", to="annotation.item"
                    ),
                ),
                (
                    "rater",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="annotation.rater",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="annotation.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SignInLink",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("expires_at", models.DateTimeField()),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="rater",
            name="study",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="raters",
                to="annotation.study",
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="study",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="items", to="annotation.study"
            ),
        ),
        migrations.CreateModel(
            name="Rating",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("step", models.PositiveIntegerField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("answered", "Answered"),
                            ("skipped", "Skipped"),
                            ("late", "Late"),
                            ("refused", "Refused"),
                            ("cut_off", "Cut Off"),
                            ("unparseable", "Unparseable"),
                            ("too_long", "Too Long"),
                            ("error", "Error"),
                        ],
                        max_length=12,
                    ),
                ),
                ("choice", models.CharField(max_length=200, null=True)),
                ("label", models.CharField(max_length=200, null=True)),
                ("probabilities", models.JSONField(null=True)),
                ("seconds", models.FloatField(null=True)),
                ("answered_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("detail", models.TextField(blank=True)),
                (
                    "assignment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="ratings",
                        to="annotation.assignment",
                    ),
                ),
                (
                    "call",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="annotation.modelcall",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("assignment", "step"), name="one_rating_a_step"),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("label__isnull", False), ("status", "answered")),
                            models.Q(models.Q(("status", "answered"), _negated=True), ("label__isnull", True)),
                            _connector="OR",
                        ),
                        name="labelled_when_answered",
                    ),
                ]
            },
        ),
        migrations.AddConstraint(
            model_name="rater", constraint=models.UniqueConstraint(fields=("study", "name"), name="rater_name")
        ),
        migrations.AddConstraint(
            model_name="rater", constraint=models.UniqueConstraint(fields=("study", "identity"), name="rater_identity")
        ),
        migrations.AddConstraint(
            model_name="item", constraint=models.UniqueConstraint(fields=("study", "position"), name="item_position")
        ),
        migrations.AddConstraint(
            model_name="item", constraint=models.UniqueConstraint(fields=("study", "key"), name="item_key")
        ),
        migrations.AddIndex(
            model_name="assignment", index=models.Index(fields=["study", "pool", "state", "block"], name="seat_search")
        ),
        migrations.AddIndex(
            model_name="assignment", index=models.Index(fields=["rater", "token"], name="seat_by_token")
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state__in", ["free", "leased", "done"])),
                fields=("item", "pool", "seat"),
                name="one_holder_a_seat",
            ),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(fields=("rater", "item", "order"), name="one_seat_an_order"),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                condition=models.Q(("pool__startswith", "judge:"), _negated=True),
                fields=("rater", "item"),
                name="one_seat_a_person",
            ),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "leased")), fields=("rater",), name="one_lease_a_person"
            ),
        ),
    ]
