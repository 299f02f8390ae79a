"""From records to statistics, figures and a report. Nothing here runs anything."""
