"""The E-step that the models share, once for each kind of device."""
