"""The long table of ratings in; a report and its renderings out. No database."""
