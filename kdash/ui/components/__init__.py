"""What screens are made of. Scripts and styles lie beside the classes that use them.

Python describes a component, and the browser only reports what the user did. Nothing that the
browser holds is ever read back, so no late or repeated value can pass for a choice.
"""
