"""The papers' pipelines, built from model calls and ordinary studies."""
