"""Reading and writing tables: CSV, TSV, JSON and spreadsheet workbooks."""
