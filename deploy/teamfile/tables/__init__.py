"""From a CSV file or a workbook to titled, typed columns."""
