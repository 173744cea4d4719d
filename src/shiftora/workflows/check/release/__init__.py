"""A release as the chain shows it: which steps are mined, the files for them, and the rest."""
