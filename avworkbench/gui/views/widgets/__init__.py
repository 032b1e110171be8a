"""Controls, plots and dialogs that several panels share."""
