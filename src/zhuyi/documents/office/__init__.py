"""These are PowerPoint, Excel, and what they share with Word: packages, runs and drawings."""
