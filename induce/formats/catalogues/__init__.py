"""Message catalogues in PO and XLIFF: reading their pairs, and filling their empty entries."""
