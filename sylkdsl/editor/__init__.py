"""Live help with a spec: the language server, and the page that follows each save.

`project.py` holds the files as the editor has them, and checks them. `navigation.py`, `hover.py`,
`completion.py` and `refactoring.py` each answer one kind of request about a project, and
`server.py` speaks the protocol for them. `watch.py` serves the page.
"""
