"""How the values in Striver's own links are written."""

from striver.core.escaping import escaper

quoted = escaper("/:")
form_quoted = escaper("!$'()*,/:;?@", space="+")
"""As `url_for` writes a parameter's value."""
