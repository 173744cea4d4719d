"""The flags that the commands of the games share."""
