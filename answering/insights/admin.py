"""The reports for those who keep the documents, as pages of the admin."""
