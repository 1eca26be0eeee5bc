from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0005_mirrors")]

    operations = [
        migrations.CreateModel(
            name="SentenceVectors",
            fields=[
                ("chunk_id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("maker", models.TextField()),
                ("digest", models.BinaryField()),
                ("data", models.BinaryField()),
            ],
            options={"default_permissions": ()},
        ),
        migrations.RunSQL(
            "ALTER TABLE retrieval_sentencevectors ADD FOREIGN KEY (chunk_id) REFERENCES documents_chunk ON DELETE CASCADE",
            migrations.RunSQL.noop,
        ),
    ]
