"""The steps from each format to the next. Released steps are in users' databases: never edit one.

Format N is made by the files `NNN_*.sql`, and then by the `convert(db)` of each `vNNN_*.py`.
"""
