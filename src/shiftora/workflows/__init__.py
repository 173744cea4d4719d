"""What Shiftora does, each job written once for the terminal and the page."""
