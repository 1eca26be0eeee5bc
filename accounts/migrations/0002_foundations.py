"""The `everyone` tag, pgvector, and the trigger that keeps audit records as they were written."""

from typing import Any

from django.db import migrations
from pgvector.django import VectorExtension


def add_everyone(apps: Any, _: Any) -> None:
    apps.get_model("accounts", "Tag").objects.get_or_create(name="everyone", description="Every user holds this tag.")


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial")]
    operations = [
        VectorExtension(),
        migrations.RunPython(add_everyone, migrations.RunPython.noop),
        migrations.RunSQL(
            [
                "CREATE FUNCTION refuse_update() RETURNS trigger LANGUAGE plpgsql AS "
                "$$ BEGIN RAISE EXCEPTION 'Audit records cannot be changed.'; END $$",
                "CREATE TRIGGER immutable BEFORE UPDATE ON accounts_auditevent "
                "FOR EACH ROW EXECUTE FUNCTION refuse_update()",
            ],
            "DROP FUNCTION refuse_update CASCADE",
        ),
    ]
