"""The REST API and the page: thin fronts over `shiftora.workflows`."""
