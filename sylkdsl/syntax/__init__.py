"""Text to syntax tree. Nothing here knows any phonetics.

grammar/sylk.lark is the grammar. `parser` runs it from the stored `tables`, `builder` turns Lark's
output into the nodes of `tree`, and `mistakes` words the syntax errors. `formatter` lays a spec
out, and `mentions` finds its names for the editor.
"""
