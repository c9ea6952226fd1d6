"""The command line. Only this package prints, reads flags or exits."""
