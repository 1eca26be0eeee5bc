from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("answering", "0001_initial"), ("accounts", "0002_foundations")]
    operations = [
        migrations.RunSQL(
            "CREATE TRIGGER immutable BEFORE UPDATE ON answering_query FOR EACH ROW EXECUTE FUNCTION refuse_update()",
            "DROP TRIGGER immutable ON answering_query",
        )
    ]
