"""What people read: tables, explanations and the HTML report."""
