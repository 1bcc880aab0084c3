# The scenario origins in Python. Its options are in program.json.
name: python
runtime: python
