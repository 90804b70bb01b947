"""Transactions: launching, assigning, answering, judging and exporting."""
