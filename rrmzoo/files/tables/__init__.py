"""Tables: from cells of text to named columns, and from columns to channels."""
